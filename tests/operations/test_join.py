import pytest


def test_keys_may_have_other_names_and_files_other_separators(sh):
    sh.write("l.csv", "id,l\n10,c\n2,a\n")
    sh.write("r.csv", "r;ref\r\nx,y;10\r\nz;11\r\n")
    joined = sh("mrsort join l.csv - -k id --right-key ref --how full < r.csv")
    assert joined == 'id,l,r\n2,a,\n10,c,"x,y"\n11,,z\n'


@pytest.mark.parametrize(("how", "expected"), [("inner", "id,l\n"), ("left", "id,l\n1,a\n")])
def test_an_empty_file_has_no_rows(sh, how, expected):
    assert sh(f"touch r.csv; mrsort join - r.csv -k id --how {how}", "id,l\n1,a\n") == expected


def test_an_unmatched_right_row_has_empty_left_cells_even_as_the_first_of_its_block(sh):
    sh.write("r.csv", "id,r\n1,x\n")
    assert sh("mrsort join - r.csv -k id --how right", "id,l\n2,a\n") == "id,l,r\n1,,x\n"


def test_the_two_sides_cannot_be_read_in_two_ways(sh):
    assert "different modifiers" in sh.error("mrsort join a b -k id:n --right-key id:text")


def test_a_key_whose_right_rows_outgrow_memory_pairs_them_all(sh):
    sh("(echo k,l; seq 5 | sed s/^/x,/) > l.csv; (echo k,r; seq 30000 | sed s/^/x,/) > r.csv")
    expected = "k,l,r\n" + "".join(f"x,{a},{b}\n" for a in range(1, 6) for b in range(1, 30_001))
    assert sh("mrsort join l.csv r.csv -k k -S 200K") == expected


@pytest.mark.parametrize("workers", [1, 2])
def test_a_trillion_pairs_stream_to_a_reader_that_wants_three(sh, workers):
    sh("(echo k,v; seq 1000000 | sed s/^/x,/) > in.csv")
    out, _ = sh.run(f"mrsort join in.csv in.csv -k k -S 16M -j {workers} | head -3", status=141)
    assert out == "k,v,v\nx,1,1\nx,1,2\n"
