"""The page in a clone that lacks the older files."""

import pytest

from support.partial_clones import FILTERS, objects_of, partial_clone


@pytest.mark.parametrize("kind", FILTERS)
def test_the_page_shows_what_is_there_and_names_what_is_not(repo, empty_store, serve, tmp_path, kind):
    clone = partial_clone(repo, tmp_path / "clone", kind)
    old = clone.repo.git("rev-parse", "HEAD~2")
    objects = objects_of(clone.repo)
    served = serve("tax.py#L6", cwd=clone.repo.path)
    project = served.project
    addresses = [
        f"{project}/folder/",
        f"{project}/file/tax.py?lines=1-8&moves=followed",
        f"{project}/file/tax.py?lines=1-8&at={clone.commit}",
        f"{project}/work/tax.py",
        f"{project}/range?range=HEAD~3..HEAD",
        f"/commit/{clone.commit}",
        f"/commit/{old}",
        f"/conversation/{clone.chat.id}",
    ]
    assert [address for address in addresses if served.get(address).status != 200] == []
    assert "has not downloaded" in served.get(f"{project}/file/tax.py?at={old}").text
    assert objects_of(clone.repo) == objects
