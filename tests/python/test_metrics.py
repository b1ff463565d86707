import pytest
import wavelens
from test_analyses import command

COUNTERS = "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n" + "".join(
    f"{row},100,1124\n" for row in ["1,add,TCC_HIT_sum,3", "1,add,TCC_MISS_sum,1", "1,add,FETCH_SIZE,5000"]
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "9_counter_collection.csv").write_text(COUNTERS)
    return tmp_path


@pytest.mark.filterwarnings("error")
def test_metrics_are_what_the_command_prints(folder):
    found = wavelens.open(folder).metrics(gpu="MI300X", define={"requests": "TCC_HIT + TCC_MISS"})
    kernel = found["runs"][0]["kernels"][0]
    assert kernel["limit"] == "memory"
    assert kernel["metrics"]["l2_hit_percent"] == {"value": 75, "unit": "%", "peak": 100}
    assert kernel["metrics"]["requests"]["value"] == 4
    flags = ["--gpu", "MI300X", "--define", "requests=TCC_HIT + TCC_MISS"]
    assert found == command("metrics", folder, *flags)


def test_calls_descriptions_and_plots(folder):
    found = wavelens.open(folder).metrics(per_dispatch=True, describe="l2_hit_percent")
    assert found["runs"][0]["dispatches"][0]["steps"][0]["with_numbers"] == "100 * 3 / (3 + 1)"
    wavelens.open(folder).metrics(gpu="MI300X", plot=folder / "roofline.svg")
    assert (folder / "roofline.svg").read_text().startswith("<svg")


def test_a_bad_gpu_or_expression_is_refused(folder):
    with pytest.raises(ValueError, match="MI300X"):
        wavelens.open(folder).metrics(gpu="H100")
    with pytest.raises(wavelens.Error, match="position 5"):
        wavelens.open(folder).metrics(define={"x": "1 + TCC_HITS"})
