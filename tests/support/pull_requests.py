"""Pull requests that add CUDA kernels to the sample, each right or wrong in a known way."""

from tests.support.runtime_tree import row, table

POLICY = ".github/kernelgate.yml"
UNARY = "onnxruntime/core/providers/cuda/math/unary.cc"
# A table of any other name would be reported, since nothing calls it.
_ENTRY_POINT = "RegisterCudaKernels"


def unary(path=UNARY, lead="", **constraints):
    """By operator, the name of its constraint: `T` is right. Each kernel takes one line, from line 1."""
    kernels = "".join(
        f"ONNX_OPERATOR_KERNEL_EX({op}, kOnnxDomain, 13, kCudaExecutionProvider, "
        f'KernelDefBuilder().TypeConstraint("{name}", DataTypeImpl::GetTensorType<float>()), {op});\n'
        for op, name in constraints.items()
    )
    rows = (row(op, 13, provider="kCudaExecutionProvider") for op in constraints)
    return {path: lead + kernels, path.replace(".cc", "_table.cc"): table(*rows, function=_ENTRY_POINT)}


def policy(text=""):
    """Without the graph checks, which have tests of their own."""
    return {POLICY: f"smoke: {{graph: false}}\n{text}"}


def runtime(service, policy_text="", files=None, **options):
    return service.sample_repo({**policy(policy_text), **(files or {})}, **options)


def reviewed(service, repo, files, **options):
    pull = repo.open_pull(files, **options)
    service.settle()
    return pull


def pushed(service, pull, files, **options):
    pull.push(files, **options)
    service.settle()


def conclusion(pull):
    return pull.check()["conclusion"]


def summary(pull):
    [comment] = [each for each in pull.bot_comments() if "kernelgate: summary" in each["body"]]
    return comment["body"]


def review_states(pull):
    return [review["state"] for review in pull.reviews()]


def resolved(pull):
    return [thread["isResolved"] for thread in pull.threads()]


def api_requests(repo):
    """Those that count against the rate limit, which git's do not."""
    return [each for each in repo.requests() if ".git/" not in each.path]
