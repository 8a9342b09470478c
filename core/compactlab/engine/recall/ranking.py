from compactlab.engine.recall.lexical import *


def rank(frame, stop):
    yield from ()
    ms = frame.history.between(0, stop)
    ix = Index([m.full_text for m in ms])
    return sum((ix.scores(t) for t in set(stems_of(frame.pending[0].text))), np.zeros(stop)), ()
