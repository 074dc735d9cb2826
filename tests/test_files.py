import pytest

from minimr import InputError, Job, as_lines, read_lines
from minimr.runtime.files import new_folder
from tests.cases import HADOOP_RANKS, HADOOP_TOTAL_PR, LAB, lab_mapper, lab_reducer
from tests.test_mapreduce import LINES, total, words


def test_the_labs_job_on_raw_lines_gives_hadoops_ranks_and_counters(tmp_path):
    (tmp_path / "0").write_text(LAB)
    for n, total_pr in enumerate(HADOOP_TOTAL_PR):
        run = Job(lab_mapper, lab_reducer).run(read_lines(tmp_path / str(n)))
        run.write(tmp_path / str(n + 1))
        assert (run.counters["PageCount"], run.counters["TotalPR"]) == (4, total_pr)
    ranks = {page: float(value.split()[0]) for page, value in run.output}
    assert ranks == pytest.approx(HADOOP_RANKS[10], rel=1e-6)


@pytest.mark.parametrize(
    ("encoding", "offsets"),
    [("utf-8", [0, 8, 13]), ("utf-16", [0, 10, 20]), ("utf-8-sig", [0, 11, 16])],
)
def test_lines_come_with_their_byte_offsets_and_without_their_ends(tmp_path, encoding, offsets):
    (tmp_path / "f").write_bytes("百度\r\na\fb \nend".encode(encoding))
    assert read_lines(tmp_path / "f") == list(zip(offsets, ["百度", "a\fb ", "end"], strict=True))


@pytest.mark.parametrize("mappers", [1, 2, 3, 7])
def test_splits_hold_each_line_of_a_folder_once_and_skip_hidden_files(tmp_path, mappers):
    for name, text in {
        "a": "1\n2\n3\n",
        "b": "",
        "c": "4\n5",
        "_SUCCESS": "x",
        ".crc": "y",
    }.items():
        (tmp_path / name).write_text(text)
    run = Job(words).run(read_lines(tmp_path), mappers=mappers)
    assert [word for word, _ in run.output] == list("12345")


def test_output_is_a_part_file_for_each_reducer_and_then_success(tmp_path):
    run = Job(words, total).run(LINES)
    run.write(tmp_path / "out")
    written = {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert written == {
        "part-r-00000": "a\t2\nc\t1\n",
        "part-r-00001": "b\t3\n",
        "_SUCCESS": "parts: 2\n",
    }
    assert [line for _, line in as_lines(run.output)] == ["a\t2", "c\t1", "b\t3"]


def test_an_existing_folder_is_refused_and_left_alone(tmp_path):
    (tmp_path / "mine").write_text("work")
    with pytest.raises(InputError, match="already exists"):
        Job(words, total).run(LINES).write(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["mine"]


def test_a_pair_that_would_not_read_back_fails_the_write_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="line break"):
        Job(lambda k, v: [(k, v)]).run({"a": "fine", "b": "two\nlines"}).write(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_still_being_written_cannot_be_read_and_ctrl_c_removes_it(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out") as folder:
        (folder / "part-r-00000").write("a\t1\n")
        with pytest.raises(InputError, match="never finished"):
            read_lines(tmp_path / "out")
        raise KeyboardInterrupt
    assert not (tmp_path / "out").exists()


def test_a_missing_file_is_named_at_once(tmp_path):
    with pytest.raises(InputError, match=r"nope\.txt: no such file"):
        read_lines(tmp_path / "nope.txt")


def test_a_finished_folder_that_has_lost_a_part_is_refused(tmp_path):
    Job(words, total).run(LINES).write(tmp_path / "out")
    (tmp_path / "out" / "part-r-00000").unlink()
    with pytest.raises(InputError, match="lost its part 00000"):
        read_lines(tmp_path / "out")
