import threading

from streamlit.testing.v1 import AppTest

from compactlab.models.calls import ModelError
from compactlab.ui.shared import jobs


def finish(job):
    assert job.finished.wait(30)
    return job.status


def test_a_second_click_joins_the_running_job_and_the_result_is_stored(store):
    release = threading.Event()
    first = jobs.start("summary", "a", lambda job: release.wait() and {"text": "first"})
    assert jobs.start("summary", "a", lambda job: {"text": "second"}) is first
    assert jobs.running("summary") == [first]
    release.set()
    assert (finish(first), store.results.get("summary", "a")) == ("done", {"text": "first"})


def test_cancel_ends_the_work_at_its_next_report(store):
    job = jobs.start("grid", "a", lambda job: job.stop.wait() and (job.report(0.5) or "never"))
    job.stop.set()
    assert (finish(job), store.results.get("grid", "a")) == ("cancelled", None)


def test_only_our_own_errors_are_quoted(caplog):
    def fail(error):
        def work(job):
            raise error

        job = jobs.start("call", "a", work)
        assert finish(job) == "failed"
        return job.error

    secret = "sk-planted"
    assert fail(ModelError("The key was refused.")) == "The key was refused."
    assert secret not in fail(ValueError(secret)) + caplog.text


def test_a_slider_moved_during_a_call_loses_nothing():
    def script(release):
        import streamlit as st

        from compactlab.store import open_store
        from compactlab.ui.shared import jobs

        st.slider("Budget")
        if st.button("Ask"):
            jobs.start("answer", "a", lambda job: release.wait() and "forty-two")
        jobs.watch("answer", "a")
        st.text(open_store().results.get("answer", "a"))

    release = threading.Event()
    at = AppTest.from_function(script, args=(release,), default_timeout=30).run()
    at.button[0].click().run().slider[0].set_value(5).run()
    assert [button.label for button in at.button] == ["Ask", "Cancel"]
    release.set()
    finish(jobs.find("answer", "a"))
    assert (at.run().text[0].value, len(at.button)) == ("forty-two", 1)
