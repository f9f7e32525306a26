import numpy as np
import pytest

from vessellib import InputError
from vessellib.io.point_tables import PointPair, draw_point_pairs, read_point_pairs
from vessellib.scribbles.paths import PathFinder

HEADER = "image,x1,y1,x2,y2,label,note\n"
BACKGROUND_ROW = "eye.png,15,14,19,15,background,\n"


@pytest.fixture
def read_table(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "points.csv"
        path.write_bytes(text.encode(encoding))
        return read_point_pairs(path)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("image,x1,y1,x2,y2\nä.png,1,2,3,4\n", "utf-8"),
        ("Image;X1;Y1;X2;Y2\r\nä.png;1,0;2,2;3;4\r\n;;;;\r\n", "utf-8-sig"),
        ("Clicks\n\nfile\ty2\tx1\ty1\tx2\tnote\nä.png\t4\t1\t2\t3\tok\n", "utf-16"),
        ("sep=;\nimage;x1 (px);y1;x2;y2;label\nä.png; 1; 2; 3; 4; Vessel\n", "cp1252"),
        (HEADER + 'ä.png,1,2,3,4,vessel,"a note\nof two lines"\n', "utf-8"),
    ],
)
def test_spreadsheet_dialects_give_the_same_pair(read_table, text, encoding):
    (pair,) = read_table(text, encoding)
    assert (pair.image, pair.start, pair.end) == ("ä.png", (2, 1), (4, 3))
    assert pair.label == 255


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,1,2,3,", "line 2, y2"),
        ('a,"1,234",2,3,4', "thousands"),
        ("a,1.790,2,3,4", "thousands"),
        ("a,1,2,3,4,vessel,,5", "more cells"),
        ("a,1,2,3,4,artery", "'artery'"),
    ],
)
def test_invalid_row_is_reported(read_table, row, message):
    with pytest.raises(InputError, match=message):
        read_table(f"{HEADER}{row}\n")


@pytest.mark.parametrize(
    "later_rows",
    [
        5 * BACKGROUND_ROW,
        BACKGROUND_ROW + 'eye.png,1,2,3,4,vessel,about 5"\n' + BACKGROUND_ROW,
        '"eye.png","1","2","3","4","vessel",""\n',
        5000 * BACKGROUND_ROW,
    ],
    ids=["to the end", "to a second quote", "quoted cells", "over the field limit"],
)
def test_unclosed_quote_is_reported_with_its_line(read_table, later_rows):
    with pytest.raises(InputError, match=r"line 2: .*quote"):
        read_table(HEADER + 'eye.png,6,11,13,5,vessel,"check this\n' + later_rows)


def test_label_column_is_never_ignored(read_table):
    table = "image,x1,y1,x2,y2,{}\na,1,2,3,4,background\n"
    assert read_table(table.format("category"))[0].label == 128
    with pytest.raises(InputError, match="column 'what'"):
        read_table(table.format("what"))


def test_duplicate_column_is_rejected(read_table):
    with pytest.raises(InputError, match="x1 is named twice"):
        read_table("image,x1,y1,x2,y2,x1\na,1,2,3,4,5\n")


def test_vessel_path_overwrites_background_stroke():
    cost = np.ones((9, 12))
    cost[4] = 0.01
    pairs = [
        PointPair("a", (4, 0), (4, 11), 255, "line 2"),
        PointPair("a", (0, 5), (8, 5), 128, "line 3"),
    ]
    expected = np.zeros((9, 12), np.uint8)
    expected[:, 5] = 128
    expected[4] = 255
    np.testing.assert_array_equal(draw_point_pairs(PathFinder(cost), pairs), expected)


@pytest.mark.parametrize("point", [(9, 0), (0, 12), (-1, 0)])
def test_point_outside_the_image_is_reported(point):
    pair = PointPair("a", (0, 0), point, 128, "line 7")
    with pytest.raises(InputError, match=r"line 7: .* outside"):
        draw_point_pairs(PathFinder(np.ones((9, 12))), [pair])
