import base64
import errno
import hashlib
import json
import socket
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.mirror import publish
from tests.support import command
from tidl_regress.backends.tidl.installs import Registry
from tidl_regress.targets import RELEASES, SOCS, Target, find_target, new_release
from tidl_regress.tools import manage
from tidl_regress.tools.download import DownloadSite
from tidl_regress.tools.sources import recipe_for

pytestmark = pytest.mark.usefixtures("environments")

WHEEL = "onnxruntime_tidl-1.15.0-cp310-cp310-linux_x86_64.whl"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def installs():
    return Registry.load().installs


def folders(home):
    return sorted(path.name.partition("-")[0] for path in home.glob("tools/*/*"))


@pytest.fixture
def fails(mirror, refused, home):
    """The line with which an install fails, having left nothing behind."""

    def attempt(*arguments, **named):
        line = refused(mirror.install(*arguments, **named))
        assert (installs(), folders(home)) == ([], [])
        return line

    return attempt


@pytest.mark.parametrize("spelling", ["folder", "relative", "home", "file", "http"])
def test_an_install_has_the_link_the_pins_and_the_hashes(mirror, server, environments, monkeypatch, spelling):
    tarball, wheel = mirror.publish()
    monkeypatch.chdir(mirror.folder.parent)
    monkeypatch.setenv("HOME", str(mirror.folder.parent))
    at = {
        "folder": mirror.folder,
        "relative": f"{mirror.folder.name}/",
        "home": f"~/{mirror.folder.name}",
        "file": mirror.folder.as_uri(),
        "http": f" {server.url}/",
    }
    assert mirror.install(release="11.1", soc="TDA4VL", at=at[spelling]).status == 0
    [listed] = json.loads(command("tools", "list", "--json").out)
    assert (listed["release"], listed["soc"]) == ("11_01_06_00", "am68a")
    assert listed["downloads"] == {"tidl_tools.tar.gz": sha256(tarball), WHEEL: sha256(wheel)}
    assert (installs()[0].tools / "libvx_tidl_rt.so.1.0").readlink().name == "libvx_tidl_rt.so"
    assert environments == [[WHEEL, "numpy<2", "onnx==1.14.0", "protobuf==3.20.3"]]


def test_socs_share_an_environment_until_the_last_is_removed(mirror, environments, home):
    mirror.publish("11_01_06_00", "am62a")
    mirror.publish()
    assert mirror.install(soc="am62a,am68a").status == 0
    first, second = installs()
    assert (first.python, first.downloads[WHEEL]) == (second.python, second.downloads[WHEEL])
    assert len(environments) == 1
    assert command("tools", "remove", "11_01_06_00", "--soc", "am62a").status == 0
    assert folders(home) == ["am68a", "python"]
    assert command("tools", "remove", "11_01_06_00").status == 0
    assert (installs(), folders(home)) == ([], [])


def test_a_working_install_is_kept_and_a_broken_one_replaced(mirror, server, home):
    mirror.publish()
    mirror.install()
    assert "already installed" in mirror.install(at=server.url).out
    assert not server.requests
    (installs()[0].tools / "libvx_tidl_rt.so").unlink()
    assert "is broken, and is replaced" in mirror.install().err
    assert (installs()[0].tools / "libvx_tidl_rt.so").exists()
    assert folders(home) == ["am68a", "python"]


def test_force_keeps_the_old_install_until_the_new_one_is_whole(mirror, refused, home):
    mirror.publish("11_01_06_00", "am62a")
    _, wheel = mirror.publish()
    mirror.install(soc="am62a,am68a")
    before, whole = installs(), wheel.read_bytes()
    wheel.write_bytes(whole[:200])
    assert f"{WHEEL} is damaged" in refused(mirror.install("--force"))
    assert (installs(), folders(home)) == (before, ["am62a", "am68a", "python"])
    assert before[1].tools.exists()
    wheel.write_bytes(whole)
    assert mirror.install("--force").status == 0
    assert installs()[0].python == installs()[1].python != before[0].python
    assert folders(home) == ["am62a", "am68a", "python"]


def test_installs_at_the_same_time_lose_nothing_and_fetch_once(mirror, environments):
    names = [(release, soc) for release in ("11_01_06_00", "10_01_04_00") for soc in ("am62a", "am68a")]
    for name in names:
        mirror.publish(*name)
    installer = manage.Installer(lambda _: None, DownloadSite.mirror(str(mirror.folder)))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(installer.install, [find_target(*name) for name in names * 2]))
    assert sum(is_new for _, is_new in results) == 4
    assert [each.key for each in installs() if each.tools.exists()] == sorted(names)
    assert len(environments) == 2


def test_without_a_url_the_neighbours_shape_is_tried_and_named(mirror):
    tarball, _ = mirror.publish("11_00_07_00", "am68pa")
    tarball.parent.rename(tarball.parent.with_name("TDA4VM"))  # as the later neighbour spells it
    ended = mirror.install(release="11_00_07_00", soc="am68pa")
    assert ended.status == 0
    assert "No download address is known for 11_00_07_00. Trying the shape of 11_00_06_00's" in ended.err


def test_a_new_release_takes_its_parents_shape(mirror, fails):
    target = Target(new_release("11_03_00_00", RELEASES["11_02_17_00"]), SOCS["am62a"])
    publish(mirror.folder, mirror.double("11_03_00_00", "am62a", "1.23.0"), target)
    assert "with --parent" in fails(release="11_03_00_00", soc="am62a")
    assert mirror.install("--parent", "11_02_17_00", release="11.3.0.0", soc="am62a").status == 0
    assert Registry.load().releases()["11_03_00_00"].parent.id == "11_02_17_00"


@pytest.mark.parametrize(
    ("release", "pin"), [("09_01_00_00", ["onnx-1.9.0-cp310-cp310-linux_x86_64.whl"]), ("09_00_00_06", [])]
)
def test_tis_own_onnx_comes_from_the_mirror_or_not_at_all(mirror, environments, release, pin):
    _, wheel = mirror.publish(release)
    for name in pin:
        wheel.with_name(name).write_bytes(wheel.read_bytes())
    assert mirror.install(release=release).status == 0
    assert environments == [[wheel.name, *pin, "numpy==1.23.0", "protobuf==3.19.4"]]


def test_every_address_is_the_tables():
    for release in RELEASES.values():
        for soc in release.served:
            recipe = recipe_for(Target(release, SOCS[soc]))
            tarball, wheel = (f"{each.base}/{each.paths[0]}" for each in (recipe.tarball, recipe.wheels[0]))
            if "tools_url" in release.row:
                folder = {"am": "AM68A", "am_tda4vm": "AM68A", "jacinto": "J721S2", None: None}
                expected = release.row["tools_url"].format(soc_dir=folder[release.row.get("soc_dirs")])
                assert (tarball == expected) is (soc == "am68a" or "soc_dirs" not in release.row)
                assert wheel == release.row["wheel_url"]
            else:
                assert f"/tidl-tools/{release.id}/TIDL_TOOLS/" in tarball
                assert f"/tidl-tools/{release.id}/OSRT_TOOLS/" in wheel


def test_a_dry_run_pairs_each_url_with_its_place_in_the_mirror(mirror, server):
    lines = mirror.install("--dry-run", soc="am62a,am68a", at=server.url).out.splitlines()
    below = "11_01_06_00/TIDL_TOOLS/AM62A/tidl_tools.tar.gz"
    assert lines[0] == f"https://software-dl.ti.com/jacinto7/esd/tidl-tools/{below} {server.url}/{below}"
    assert (len(lines), server.requests, installs()) == (3, [], [])


def test_a_checksum_that_differs_from_the_published_one_is_an_error(mirror, fails):
    tarball, _ = mirror.publish("11_02_17_00", "am62a")
    target = {"release": "11_02_17_00", "soc": "am62a"}
    assert f"{sha256(tarball)}, and should have 303ca8a5" in fails(**target)
    assert "should have 0000" in fails("--sha256", "0" * 64, **target)
    assert "64 hex digits" in fails("--sha256", "", **target)
    assert mirror.install("--sha256", sha256(tarball).upper(), **target).status == 0


def reply(request, status, body=b"", **headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name.replace("_", "-"), value)
    request.end_headers()
    request.wfile.write(body)
    return True


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"body": b"\x1f\x8b", "Content_Length": "900"}, "broke off after 2 of 900 bytes"),
        ({"body": b"ff\r\n\x1f\x8b", "Transfer_Encoding": "chunked"}, "broke off"),
        ({"body": b"\x1f\x8b\x08"}, "tidl_tools.tar.gz is damaged"),
        ({"body": b""}, "tidl_tools.tar.gz is damaged"),
        ({"body": b"\n<!DOCTYPE html><title>Sign in</title>"}, "is a web page, not the file"),
        ({"status": 503}, "the server answers 503 Service Unavailable"),
        ({"status": 404}, "There is no http://127.0.0.1"),
    ],
)
def test_a_bad_answer_is_one_line(server, fails, answer, expected):
    server.answer = lambda request: reply(request, **{"status": 200, **answer})
    assert expected in fails(at=server.url)


def test_no_connection_is_one_line(fails):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert fails(at=f"http://127.0.0.1:{deaf.getsockname()[1]}").endswith(": Connection refused.")


def test_a_full_disk_is_one_line(mirror, fails, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    mirror.publish()
    monkeypatch.setattr(tarfile.TarFile, "makefile", full)
    assert fails().endswith("/tools/11_01_06_00: No space left on device.")


def test_a_missing_file_is_named_where_the_mirror_should_have_it(mirror, fails):
    assert f"There is no {mirror.folder}/11_01_06_00/TIDL_TOOLS/J721S2/tidl_tools.tar.gz" in fails()


@pytest.mark.parametrize(
    "typed", [" ", "~no-one/x", "me:secret@127.0.0.1", "ftp://127.0.0.1/x", "http://", "http://127.0.0.1:x"]
)
def test_a_mirror_that_is_none_is_refused(fails, typed):
    line = fails("--dry-run", at=typed)
    assert "mirror" in line
    assert "secret" not in line


def test_a_login_goes_to_the_mirror_and_not_where_it_redirects(mirror, server):
    def redirect(request):
        moved = f"http://localhost:{server.server_port}{request.path}"
        return request.headers["Host"].startswith("127") and reply(request, 302, Location=moved)

    mirror.publish()
    server.answer = redirect
    ended = mirror.install(at=server.url.replace("//", "//me:s%40cret@"))
    assert ended.status == 0
    assert "cret" not in ended.out + ended.err + Registry.path().read_text()
    logins = [request.headers["Authorization"] for request in server.requests[:2]]
    assert logins == [f"Basic {base64.b64encode(b'me:s@cret').decode()}", None]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("version.txt", "BRANCH=REL.TIDL.11.02.17.00\n", "says that these tools are 11_02_17_00"),
        ("device_config.cfg", "DEVICE_NAME = 0\n", "built for am68pa, not am68a"),
        ("ti_cnnperfsim.out", None, "the tarball lacks ti_cnnperfsim.out, the memory planner."),
    ],
)
def test_the_wrong_tarball_is_not_installed(mirror, fails, name, text, expected):
    double = mirror.double()
    (double.tools / name).write_text(text) if text else (double.tools / name).unlink()
    publish(mirror.folder, double)
    assert expected in fails()


def test_a_wheel_without_tis_providers_is_not_installed(mirror, fails, greeter, monkeypatch):
    mirror.publish()

    def install_stock(python, *_):
        python.parent.mkdir()
        python.symlink_to(greeter(providers=["CPUExecutionProvider"]))

    monkeypatch.setattr(manage, "install_packages", install_stock)
    assert "has a stock onnxruntime" in fails()
