import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from fullcount.core.errors import InputError
from fullcount.models.weights import Weights

TABLE = [[1.0, -2.0], [0.5, 4.0], [8.0, 0.25]]


@pytest.mark.parametrize("kind", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_a_tensor_is_read_whole_or_by_rows_as_float32(tmp_path, kind):
    save_file({"table": np.array(TABLE, kind)}, tmp_path / "model.safetensors")
    weights = Weights(tmp_path)
    assert (weights.names, weights.shape("table")) == (["table"], (3, 2))
    assert (weights.read("table").tolist(), weights.read("table").dtype) == (TABLE, np.float32)
    assert weights.read("table", range(1, 3)).tolist() == TABLE[1:]


def test_a_file_that_is_cut_short_is_named(tmp_path):
    save_file({"table": np.array(TABLE, np.float32)}, path := tmp_path / "model.safetensors")
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged"):
        Weights(tmp_path)
