"""Builds the C kernel. Everything else is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "mrsort._kernel.native",
            sources=sorted(glob("mrsort/_kernel/*.c")),
            depends=sorted(glob("mrsort/_kernel/*.h")),
            libraries=["m"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=["-std=c11", "-O2", "-fvisibility=hidden"],
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
