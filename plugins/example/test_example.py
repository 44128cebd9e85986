import pytest
from example import Classifier

import hbench


@pytest.mark.parametrize("check", hbench.CHECKS)
def test_it_conforms(check):
    check(Classifier)
