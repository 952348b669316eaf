"""What every job's reader of tables logs and advises."""

from pathlib import Path


def test_unused_columns_and_totals_are_logged_once(wakeline):
    Path("room.wkt").write_text("POLYGON((0 0, 10 0, 10 6, 0 6, 0 0))")
    Path("agents.csv").write_text(
        "room,id,x_m,y_m,goal_x_m,goal_y_m,lon\nHall,1,1,1,3,1,7\n#101,2,1,3,3,3,7\nTotal,3,2,4,6,4,14\n"
    )
    log = wakeline("crowd", "room.wkt", "agents.csv").stderr
    assert [
        log.count(words) for words in ("'room' (", "beside the others: 'lon'", ":4: the row 'Total' holds totals")
    ] == [1, 1, 1]
    assert [row.split(",")[0] for row in Path("out/arrivals.csv").read_text().splitlines()[1:]] == ["1", "2"]


def test_only_hits_get_the_advice_for_a_root_file_of_hits(wakeline):
    Path("traffic.csv").write_bytes(b"root\0\0\xf4\x10")
    assert wakeline.refusal("simulate", "traffic.csv").strip().endswith("is a ROOT file; save its table as CSV")
    assert "root_hits.py" in wakeline.refusal("tracks", "traffic.csv")
