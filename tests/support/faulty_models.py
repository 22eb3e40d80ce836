"""Graphs of faults that were reported in public against ONNX Runtime, by the pass at fault."""

from tests.support.models import onnx_model

OLD, NEWEST = "1.20.0", "1.32.0"

FAULTY = {
    "Pad_Fusion": onnx_model(
        """(float[1,2,4] x) => (float[1,2,4] y) <int64[6] border = {0,0,1,0,0,1}> {
            padded = Pad(x, border)
            y = AveragePool<kernel_shape = [3]>(padded)
        }"""
    ),
    "GemmTransposeFusion": onnx_model(
        """(float[2,2] a, float[2,2] b) => (float[2,2] y) {
            same = Transpose<perm = [0,1]>(a)
            y = Gemm(same, b)
        }"""
    ),
    "none": onnx_model("(float[16] x) => (bool[16] y) { whole = Cast<to = 7>(x) y = Cast<to = 9>(whole) }"),
}
