"""A language's order of texts, from ICU."""

from collections.abc import Callable
from typing import Any

from mrsort.errors import Error, quote


def _icu() -> Any:
    try:
        import icu
    except ImportError:
        raise Error(
            "locale= needs PyICU",
            remedy="install mrsort with its extra, as in pip install '.[locale]'",
        ) from None
    return icu


def icu_version() -> str:
    return str(_icu().ICU_VERSION)


def _locale(tag: str) -> Any:
    """Parses a language tag, or the shell's spelling of one, such as sv_SE.UTF-8."""
    icu = _icu()
    try:
        found = icu.Locale.forLanguageTag(tag.partition(".")[0].replace("_", "-"))
    except icu.ICUError:
        found = None
    # ICU would quietly give its default order for a language that it does not know.
    if found is None or found.getLanguage() not in ("", *icu.Locale.getISOLanguages()):
        raise Error(
            f"{quote(tag)} is not a locale", remedy="give a tag such as sv or de-u-co-phonebk"
        )
    return found


def has_dotless_i(tag: str) -> bool:
    return _locale(tag).getLanguage() in ("tr", "az")


def sort_key(tag: str, version: str) -> Callable[[str], bytes]:
    """ICU's key function. Keys differ between versions, so every process must have `version`."""
    if version != icu_version():
        raise Error(
            f"a worker has ICU {icu_version()}, and not {version}", remedy="give all the same one"
        )
    try:
        function: Callable[[str], bytes] = _icu().Collator.createInstance(_locale(tag)).getSortKey
    except _icu().ICUError:
        raise Error(
            f"the locale {quote(tag)} has a setting that ICU lacks", remedy="correct it"
        ) from None
    return function
