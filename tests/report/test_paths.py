from argray.report.elements.paths import sentences_without_folders, without_folders


def test_settings_lose_their_local_folders_and_nothing_else():
    kept = ["runs/cmv", "s3://bucket/a/b", "org/model", "https://a.org/b/c", 3, None]
    paths = ["/home/a b/x.csv", "~/runs/own/model", "file:///tmp/a/y", "encoder=/a/b/c,/d/e"]
    assert without_folders({"/a/b/*.csv": kept + paths}) == {
        "*.csv": [*kept, "x.csv", "own/model", "y", "encoder=c,e"]
    }


def test_a_warning_loses_its_folders_and_keeps_its_words():
    said = ["/home/a b/x.csv, line 2: not of r/a/b", "See /tmp/c/y.csv and/or z."]
    found = sentences_without_folders(said, {"inputs": ["/home/a b/x.csv"]})
    assert found == ["x.csv, line 2: not of r/a/b", "See y.csv and/or z."]
