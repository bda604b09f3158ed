import pickle

import pytest

import mrsort


def test_an_error_has_its_reason_and_its_remedy_apart(sh):
    path = sh.write("in.csv", 'n\n1\n"a; b"\n')
    with pytest.raises(mrsort.DataError) as raised:
        mrsort.sort(path, sh / "out", "n:num", workers=2, attempts=2)
    error = raised.value
    assert error.reason == "'a; b' in 'n' is not a number"
    assert error.remedy == "correct it, or give --bad-rows skip or keep"
    assert str(error) == f"{path}:3: {error.problem}" == f"{path}:3: {error.reason}; {error.remedy}"


@pytest.mark.parametrize("args", [(), ("one",), ("one; two",), ("one", 2)])
def test_an_error_without_a_remedy_reads_as_any_exception_does(args):
    error = pickle.loads(pickle.dumps(mrsort.Error(*args)))
    assert (error.args, error.remedy) == (args, "")
    assert str(error) == str(Exception(*args))


def test_a_size_that_is_too_large_for_a_float_is_an_error(sh):
    with pytest.raises(mrsort.Error, match="give a size such as"):
        mrsort.sort(sh.write("in.csv", "k\n1\n"), sh / "out", memory="9" * 400)
