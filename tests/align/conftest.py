import pytest

from wordclock.align import compiling


@pytest.fixture(autouse=True, scope="module", params=[0, float("inf")], ids=["compiled", "interpreted"])
def both_ways(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiling, "_BUDGET", request.param)
        yield
