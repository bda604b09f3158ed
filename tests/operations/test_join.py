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


def test_a_key_may_be_named_like_one_of_gnu_sorts(sh):
    sh.write("r.csv", "code,1h\nx,7\ny,9\n")
    assert sh("mrsort join - r.csv -k 1h", "id,1h\na,5\nb,7\n") == "id,1h,code\nb,7,x\n"


@pytest.mark.parametrize(
    ("left", "right", "stated"),
    [("1", "1.0", ":num"), ("2024-03-13", "13/03/2024", ":date"), ("9:05", "09:05:00", ":time")],
)
def test_keys_that_differ_only_in_spelling_get_a_warning(sh, left, right, stated):
    sh.write("l.csv", f"id,a\n{left},x\n"), sh.write("r.csv", f"id,b\n{right},y\n")
    out, said = sh.run("mrsort join l.csv r.csv -k id")
    assert out == "id,a,b\n" and f"'{left}' does not match '{right}'" in said and stated in said
    assert sh.run(f"mrsort join l.csv r.csv -k id{stated}") == (f"id,a,b\n{left},x,y\n", "")


def test_one_such_key_among_many_is_found(sh):
    sh("(echo id,a; seq 50000 | sed s/$/,x/) > l.csv; sed s/^31234,/031234,/ l.csv > r.csv")
    options = "-k id -j 2 --split-size 50K -o out -q"
    assert "'031234'" in sh.run(f"mrsort join l.csv r.csv {options}")[1]
    assert sh.run(f"mrsort join r.csv r.csv {options}")[1] == ""


def test_markers_that_match_get_a_warning_until_they_are_stated(sh):
    sh.write("l.csv", "tail,a\nNA,1\nN1,2\n"), sh.write("r.csv", "tail,b\nNA,3\nN1,4\n")
    out, said = sh.run("mrsort join l.csv r.csv -k tail")
    assert "NA,1,3" in out and "--null 'NA'" in said
    assert sh.run("mrsort join l.csv r.csv -k tail --null NA") == ("tail,a,b\nN1,2,4\n", "")


@pytest.mark.parametrize(("cells", "place"), [("1 2 three", "r.csv:4"), ("$1.5M $2M", "r.csv:")])
def test_a_warning_names_the_side_that_holds_the_cell(sh, cells, place):
    sh.write("r.csv", "id,b\n" + "".join(f"{cell},y\n" for cell in cells.split()))
    left = "1" if "three" in cells else "a"
    assert f"warning: {place}" in sh.run("mrsort join - r.csv -k id", f"id,a\n{left},x\n")[1]


def test_a_message_names_the_column_as_its_own_side_does(sh):
    sh.write("l.csv", "id,a\n1,x\n"), sh.write("r.csv", "ref,b\n1,y\n2,y\nzz,y\n")
    join = "mrsort join l.csv r.csv --right-key ref -k id"
    assert "r.csv:4: 'ref' holds" in sh.run(join)[1]
    assert "r.csv:4: 'zz' in 'ref'" in sh.error(f"{join}:num")
