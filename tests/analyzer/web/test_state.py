import threading

from analyzer.web import state
from analyzer.web.answers import Answer
from analyzer.web.public_reports import public_reports
from analyzer.web.queries import QueryPool
from analyzer.web.state import State


def test_nothing_is_kept_past_a_write_even_by_hand(db_url, db):
    with QueryPool(db_url, 30) as queries:
        shared = State(queries)
        with db.transaction():
            db.execute("INSERT INTO accepted_keys (fingerprint) VALUES ('by hand')")
            before = shared.edition()
        assert shared.edition() is not before


def test_an_edition_answers_a_question_once_and_keeps_no_failure_nor_too_much(queries, monkeypatch):
    edition, usage = State(queries).edition(), public_reports()["usage"]

    def answered(given):
        coming, kept = edition.start(usage, given), threading.Event()
        coming.add_done_callback(lambda _: kept.set())  # after the edition's own
        kept.wait()
        return coming

    first = answered({"from": "2026"})
    assert answered({"from": "2026"}) is first and answered({"from": "2027"}) is not first
    assert answered({"from": "no day"}) is not answered({"from": "no day"})
    monkeypatch.setattr(state, "_KEPT_ROWS", 100)
    answered({"from": "2025"})
    assert answered({"from": "2026"}) is not first


def test_those_who_ask_alike_share_a_question_only_until_it_begins(queries):
    begun, done = threading.Event(), threading.Event()

    def start():
        return queries.start(lambda _: begun.set() or done.wait(60), "first", key="alike")

    try:
        running = start()
        begun.wait(60)
        waiting = start()
        assert start() is waiting is not running
    finally:
        done.set()
    assert running.result() and waiting.result()


def test_a_quick_page_does_not_wait_for_slow_reports_nor_for_a_page_that_does(client, queries, monkeypatch):
    done, is_waiting = threading.Event(), threading.Event()
    slow = [queries.start(lambda _: done.wait(20) or done.set()) for _ in range(20)]
    error = Answer.error.fget

    def watched(answer):
        if answer.report.name == "titles":
            is_waiting.set()
        return error(answer)

    monkeypatch.setattr(Answer, "error", property(watched))
    other = threading.Thread(target=client.application.test_client().get, args=["/platforms?from=2026-03-05"])
    other.start()
    try:
        is_waiting.wait(20)
        assert client.get("/?from=2026-03-03&to=2026-03-04").status_code == 200
        assert not any(report.done() for report in slow)
    finally:
        done.set()
        other.join()
