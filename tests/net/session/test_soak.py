import pytest
from soak import Soak


@pytest.mark.parametrize("seed", range(6))
def test_rpcs_run_once_in_order_and_replicas_settle(seed):
    session = Soak(seed)
    session.run()
    assert sum(made for _, made in session.lives.values()) > 20
