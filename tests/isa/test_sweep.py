import pytest
import sweep
from tools import PROCESSORS


@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_opcode_prints_as_in_llvm(processor):
    cases = sweep.cases(processor, each=8, seed=1)
    assert len({text.split()[0] for _, _, text in cases}) > 1200
    texts, sizes = sweep.compare(processor, cases)
    assert sizes == []
    assert len(texts) <= len(cases) // 1000, texts[:5]
