import numpy as np
import onnx.parser
import pytest

from spyhop.runtime import PRODUCT, product

SOURCE = """
<ir_version: 8, opset_import: ["": 17]>
product (float[n, k] left, float[k, m] right) => (float[n, m] product) { product = MatMul(left, right) }
"""


def test_the_shipped_graph_is_one_matrix_product():
    assert onnx.load(PRODUCT) == onnx.parser.parse_model(SOURCE)


@pytest.mark.parametrize(("inner", "columns"), [(200, 184), (250, 16), (1920, 16), (96, 32), (184, 16)])
def test_a_row_is_rounded_alike_however_many_come_with_it(inner, columns):
    rng = np.random.default_rng(0)
    left, right = (rng.standard_normal(shape, np.float32) for shape in ((300, inner), (inner, columns)))
    whole = product(left, right)
    assert whole == pytest.approx(left @ right, abs=1e-3)
    for rows in (2, 3, 7, 13, 128):
        assert (product(left[5 : 5 + rows], right) == whole[5 : 5 + rows]).all()
