import numpy as np
import pytest

from jaxpedseg import JOINTS, InputError
from jaxpedseg.io.boxes import read_boxes
from jaxpedseg.io.joints import read_joints

BOXES = "1,7,11.5,21,30,60,0.5,-1,-1,-1\n2,7,12.5,21,30,60.25,0.5,-1,-1,-1\n"
JOINT_ROWS = "frame,time,id,joint,x,y,visible\n3,0.1,7,left_knee,1.5,2,0\n3,0.1,7,neck,,,\n"
SAVED_BY = {
    "this package": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "an old Mac": lambda text: text.replace("\n", "\r"),
    "a German spreadsheet": lambda text: text.replace(",", ";").replace(".", ","),
    "a spreadsheet with a title": lambda text: "Gate 2, été,,,\n,,,,,,\n" + text + ",,,,,,\n",
    "tabs": lambda text: text.replace(",", "\t"),
    "hand": lambda text: "# checked\n\n" + text.replace(",", ", ").replace("\n", " \n\n") + "  ",
    "quoting": lambda text: '"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"',
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        *(style(BOXES) for style in SAVED_BY.values()),
        BOXES.replace(",", "  "),
        "".join(reversed(BOXES.splitlines(keepends=True))),
        "frame,id,left,top,width,height,conf,x,y,z\n" + BOXES,
        "frame,id,left,top,width,height,conf\n-,-,px,px,px,px,-\n" + BOXES,
        "ID,Frame,Score,h,w,y,x\n7,1,.5,60,30,21,11.5\n7.0,2,5e-1,60.25,30,21,12.5\n",
    ],
)
def test_boxes_read_the_same_however_they_were_saved(saved, text):
    assert [row[:4] for row in read_boxes(saved(text))] == [
        (1, 7, (10.5, 20, 30, 60), 0.5),
        (2, 7, (11.5, 20, 30, 60.25), 0.5),
    ]


@pytest.mark.parametrize("style", SAVED_BY)
def test_joints_read_the_same_however_they_were_saved(saved, style):
    expected = np.full((len(JOINTS), 4), np.nan)
    expected[JOINTS.index("left_knee")] = 1.5, 2, 1, 0
    np.testing.assert_equal(read_joints(saved(SAVED_BY[style](JOINT_ROWS))), {(3, 7): expected})


def test_six_columns_long_ids_and_no_rows_are_fine(saved):
    (row,) = read_boxes(saved("1,12345678901234567891,1,1,5,5"))
    assert (row.id, row.confidence) == (12345678901234567891, 1)
    assert read_boxes(saved("")) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,7,left,21,30,60", "line 3: left must be a number, not 'left'"),
        ("3,7,nan,21,30,60", "line 3: left must be a number"),
        ('3,7,"1,234",21,30,60', "line 3: left must be a number, not '1,234'"),
        ("3,7,1,21,30", "line 3: height must be a number, not empty"),
        ("3,7,1,21,0,60", "line 3: width must be above 0"),
        ("0,7,1,21,30,60", "line 3: frame must be 1 or more"),
        ("3,7.5,1,21,30,60", "line 3: id must be a whole number"),
        ("2,7,1,21,30,60", "line 3: id 7 stands twice in frame 2"),
        ("frame,id,x1,y1,x2,y2", "line 3: the header lacks width, height"),
    ],
)
def test_a_bad_row_is_named(saved, row, cause):
    with pytest.raises(InputError, match=cause):
        read_boxes(saved(BOXES + row))


def test_files_that_are_no_table_are_refused(saved, tmp_path):
    with pytest.raises(InputError, match="has no rows of frame,id"):
        read_boxes(saved("The link has expired."))
    with pytest.raises(InputError, match="save it as CSV in UTF-8"):
        read_boxes(saved(BOXES, "utf-16"))
    with pytest.raises(InputError, match="No such file"):
        read_boxes(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="has no header with frame,id,joint"):
        read_joints(saved("3,0.1,7,left_knee,1.5,2,0"))
    with pytest.raises(InputError, match=r"line 2: joint must be .* not 'lknee'"):
        read_joints(saved(JOINT_ROWS.replace("left_", "l")))


def test_an_array_is_read_as_its_file_would_be(saved):
    table = np.loadtxt(saved(BOXES), delimiter=",")
    assert [row[:4] for row in read_boxes(table)] == [row[:4] for row in read_boxes(saved(BOXES))]
    with pytest.raises(InputError, match=r"shape \(rows, 6 or more\).* not \(2, 4\)"):
        read_boxes(table[:, 2:6])
    with pytest.raises(InputError, match=r"boxes\[0\]: frame must be 1 or more"):
        read_boxes(table - 1)
    with pytest.raises(TypeError, match="array of numbers"):
        read_boxes([["a"] * 6])
