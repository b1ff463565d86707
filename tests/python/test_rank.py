import pytest
import wavelens


def variant(tmp_path, name, nanoseconds):
    rows = [f"KERNEL_DISPATCH,{n},k,{n * 100_000},{n * 100_000 + nanoseconds + n % 3}\n" for n in range(1, 21)]
    (tmp_path / name).mkdir()
    header = "Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
    (tmp_path / name / "1_kernel_trace.csv").write_text(header + "".join(rows))
    return tmp_path / name


@pytest.mark.filterwarnings("error")
def test_paths_runs_and_lists_of_them_are_ranked(tmp_path):
    slow, fast = variant(tmp_path, "slow", 3000), variant(tmp_path, "fast", 2000)
    ranking = wavelens.rank(slow, wavelens.open(fast))
    assert [entry["path"] for entry in ranking["variants"]] == [str(fast), str(slow)]
    assert ranking["variants"][1]["verdict"] == wavelens.diff(fast, slow)["pairs"][0]["verdict"]
    assert ranking["variants"][1]["verdict"]["outcome"] == "slower"
    assert wavelens.rank([str(slow), fast], kernel="k") == ranking


def test_a_variant_that_cannot_be_read_is_listed(tmp_path):
    with pytest.warns(wavelens.DataWarning, match="absent is not ranked"):
        ranking = wavelens.rank(tmp_path / "absent", variant(tmp_path, "only", 2000))
    assert [entry["path"] for entry in ranking["unranked"]] == [str(tmp_path / "absent")]
    assert len(ranking["variants"]) == 1
    with pytest.raises(wavelens.Error, match="no variant can be ranked"):
        wavelens.rank(tmp_path / "absent")
