import pytest
from hypothesis import settings

from hbench.discovery.catalog import Catalog
from servers import Postgres
from support import METHODS, SHARED, Project, absent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test touches the user's cache or the tracked board."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HBENCH_CACHE", str(folder / "cache"))
        patch.setenv("HBENCH_HOME", str(folder / "home"))
        patch.delenv("HBENCH_DB", raising=False)
        patch.delenv("FORCE_COLOR", raising=False)
        patch.chdir(folder)
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        absent("the reference corpora are not in ../shared/data", promised_by="CI")
    return SHARED


@pytest.fixture(scope="session")
def classes():
    """The bundled methods' classes, by name."""
    offers = Catalog(METHODS).offers
    return {offer.name: offer.plugin.registry("classifiers")[offer.name] for offer in offers}


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, project):
    """A new board of each kind, which `project` also uses."""
    on_a_server = request.param == "postgresql"
    location = request.getfixturevalue("postgres").new_database() if on_a_server else "team.db"
    project.env["HBENCH_DB"] = location
    return location
