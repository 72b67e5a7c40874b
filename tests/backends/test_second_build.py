"""Two builds of one release can be compared, and other tools under a wrong name still cannot."""

import pytest

from tidl_regress.backends.tidl.identity import release_notes
from tidl_regress.errors import BrokenInstall
from tidl_regress.targets import RELEASES, Target, find_soc, new_release

LOG = "| TIDL Tools Version | 11_02_04_00 |"


def notes(parent):
    return release_notes(LOG, Target(new_release("11_02_50_00", parent, RELEASES), find_soc("am68a")))


def test_the_log_may_name_the_parent_that_was_declared():
    assert "names 11_02_04_00" in notes(RELEASES["11_02_04_00"])[0]


@pytest.mark.parametrize("parent", [None, RELEASES["11_02_13_00"]])
def test_it_may_not_name_another_release(parent):
    with pytest.raises(BrokenInstall):
        notes(parent)
