import pytest

from collector.template.assets import is_dropped_asset


@pytest.mark.parametrize(
    "target", [b"/a.js", b"/a.b.WOFF2", b"/site.webmanifest?v=1.pdf", b"/a.Png;jsessionid=1", b"/.css"]
)
def test_an_asset_is_known_by_its_extension(target):
    assert is_dropped_asset(target, "", [])


@pytest.mark.parametrize(
    "target",
    [
        b"js",
        b"/js",
        b"/a.",
        b"/a.js/",
        b"/a.0js",
        b"/a.js0",
        b"/a.sj",
        b"/a.j\x13",
        b"/a.xwebmanifest",
        b"/a?b.js",
    ],
)
def test_what_only_resembles_one_is_content(target):
    assert not is_dropped_asset(target, "", [])
