import pytest

import hbench
from example import Classifier


@pytest.mark.parametrize("check", hbench.CHECKS)
def test_it_conforms(check):
    check(Classifier)
