from partonladder import cli


def test_it_writes_nothing_if_a_name_is_taken_even_by_a_broken_link(here, capsys):
    (here / "config").mkdir()
    (link := here / "config/quick.yaml").symlink_to("../elsewhere.yaml")
    assert cli.main(["init", "."]) == 1
    assert "quick.yaml exists already" in capsys.readouterr().err
    assert sorted(here.rglob("*")) == [link.parent, link]
