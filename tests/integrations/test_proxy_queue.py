import asyncio

from compactlab import Compactor, Policy
from compactlab.integrations.proxy_queue import Place, is_long
from support.histories import small_talk, user


def test_only_a_first_compaction_of_much_text_is_long():
    history = [*small_talk(1500), user("And now?")]
    assert is_long(history, None, Policy())
    assert not is_long(history[-201:], None, Policy())
    assert not is_long(history, None, Policy(history_tokens=100_000))
    assert not is_long(history, Compactor().build(history).state, Policy())


def test_long_compactions_take_turns_except_while_a_summarizer_answers():
    async def run():
        queue, order, answered = asyncio.Lock(), [], asyncio.Event()

        async def first():
            async with (place := Place(queue)):
                async with Place():
                    await asyncio.sleep(0)
                order.append("first reads")
                async with place.given_up():
                    await answered.wait()
                order.append("first writes")

        async def second():
            async with Place(queue):
                order.append("second")
                answered.set()

        await asyncio.wait_for(asyncio.gather(first(), second()), 30)
        return order, queue.locked()

    assert asyncio.run(run()) == (["first reads", "second", "first writes"], False)
