"""The marks and figures of the benchmarks, against results made by hand."""

import json

from benchmarks import moved, scoring, yardstick
from benchmarks.scoring import Outcome
from benchmarks.trials.__main__ import summary

RIGHT = [["a.pdf", 2]]


def hit(page, verdict, **more):
    return {"path": "/library/a.pdf", "page": page, "verdict": verdict, **more}


def test_figures_count_false_matches_and_leave_absent_pages_out_of_the_shares():
    searches = [
        ([hit(2, "match")], RIGHT),
        ([hit(2, "similar")], RIGHT),
        ([hit(1, "match"), hit(2, "match")], RIGHT),
        ([], RIGHT),
        ([hit(2, "match")], []),
    ]
    figures = scoring.figures([Outcome("", "", scoring.marked(*search)) for search in searches])
    assert [figures[name] for name in ("queries", "R@1", "R@2", "match", "accused", "false")] == [5, 50, 75, 25, 25, 2]


def test_the_yardstick_marks_a_snippet_in_the_wrong_place_and_one_not_asked(tmp_path):
    truth = [{"query": f"snippet/{n}.png", "answers": RIGHT, "region": [0.1, 0.1, 0.5, 0.2]} for n in range(3)]
    places = [[[0.1, top], [0.5, top], [0.5, top + 0.1], [0.1, top + 0.1]] for top in (0.1, 0.3)]
    results = [{"query": f"q/snippet/{n}.png", "hits": [hit(2, "match", corners=c)]} for n, c in enumerate(places)]
    for name, lines in (("truth", truth), ("results", results)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    marks = [outcome.marks for outcome in yardstick.outcomes(tmp_path, tmp_path / "results.jsonl")]
    assert [(each["misplaced"], each["unanswered"]) for each in marks] == [(False, False), (True, False), (False, True)]


def test_a_trial_is_also_summed_up_for_the_documents_held_back():
    outcomes = [Outcome("bent", "", {"match": tuned}, tuned=tuned) for tuned in (True, False)]
    assert [line.split()[-1] for line in summary("bent", outcomes)] == ["50", "100", "0"]


def test_only_the_queries_that_moved_are_listed(tmp_path):
    for run, second in (("before", True), ("after", False)):
        outcomes = [Outcome("bent", "1.jpg", {"match": True}), Outcome("bent", "2.jpg", {"match": second})]
        scoring.save(outcomes, tmp_path / run)
    lines = moved.report(tmp_path / "before", tmp_path / "after").splitlines()
    assert (lines[0], lines[-1]) == ("bent 2.jpg: match 1 → 0", "1 of 2 queries moved")
