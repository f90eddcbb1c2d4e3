import threading

from support.forking import in_forks

from fullcount.core.forks import PerProcess


def test_a_lock_that_is_held_at_the_fork_is_free_in_the_child():
    lock = PerProcess(threading.Lock)
    with lock.value:
        assert in_forks(lambda _: lock.value.locked(), [0]) == [False]
        assert lock.value.locked()
