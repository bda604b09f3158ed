import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests.oracle import field, identity, in_order, parse, rows, text_of, tuning, written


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
    assert sh.run(f"mrsort join r.csv r.csv {options} --suffix _r")[1] == ""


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


@pytest.mark.filterwarnings("ignore::mrsort.DataWarning")
@given(rows(), rows(), st.sampled_from([[], ["w"]]), st.sampled_from(["inner", "left"]), tuning)
def test_as_of_takes_the_last_right_row_that_is_not_above(left, right, specs, how, options):
    def is_known(row):
        return all(field(key, row)[0] < 3 for key in [*specs, "n"])

    rest, expected = [0, 2, 3] if specs else [0, 1, 2, 3], []
    rights = in_order(filter(is_known, right), ["n"])
    for row in in_order(left, [*specs, "n"], len(specs)):
        alike = [each for each in rights if identity(specs, each) == identity(specs, row)]
        earlier = [each for each in alike if is_known(row) and field("n", each) <= field("n", row)]
        if earlier or how == "left":
            expected.append(row.cells + [earlier[-1].cells[at] if earlier else "" for at in rest])
    texts = [text_of(left), text_of(right)]
    assert parse(written(mrsort.join, texts, specs, asof="n", how=how, **options))[1:] == expected


def test_an_as_of_key_may_have_two_names_and_its_markers_match_nothing(sh):
    sh.write("r.csv", "since,rate\n2024-01-01,1\n13/02/2024,2\nNA,9\n")
    joined = sh("mrsort join - r.csv --asof day --right-asof since", "day\nNA\n2024-02-13\n")
    assert joined == "day,since,rate\n2024-02-13,13/02/2024,2\n"
    said = sh.error("mrsort join - r.csv --asof day --right-asof since", "day\n2024-02-13\n-\n")
    assert "<stdin>:3: '-' in 'day' is not a date" in said
    assert "give inner or left" in sh.error("mrsort join a b --asof day --how full")


def test_an_as_of_join_warns_of_keys_that_differ_in_spelling(sh):
    sh.write("r.csv", "id,since\n1.0,1\n1.0,5\n")
    said = sh.run("mrsort join - r.csv -k id --asof at --right-asof since", "id,at\n1,3\n")[1]
    assert "'1' does not match '1.0'" in said


def test_names_that_both_sides_have_get_a_suffix_or_a_warning(sh):
    sh.write("l.csv", "id,year\n1,2013\n"), sh.write("r.csv", 'id,year,"a,b"\n1,1999,x\n')
    join = "mrsort join l.csv r.csv -k id"
    assert "'year'; to tell the right's apart, give --suffix" in sh.run(join)[1]
    assert sh.run(f"{join} --suffix ,r") == ('id,year,"year,r","a,b"\n1,2013,1999,x\n', "")
    assert (
        sh(f"{join} --suffix _r --format jsonl") == '{"id":1,"year":2013,"year_r":1999,"a,b":"x"}\n'
    )
