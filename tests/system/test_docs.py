import re

from product import ROOT


def test_the_settings_page_is_what_the_program_prints(wakeline):
    assert wakeline("settings").stdout == (ROOT / "docs/settings.md").read_text()


def test_every_link_leads_to_a_file():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 10 and [link for link in links if not link.exists()] == []
