"""Run a function in forked processes, as a pre-forking server does."""

import multiprocessing


def in_forks(function, arguments):
    """What `function` gives for each argument, each in a fork of its own, all at once."""
    context = multiprocessing.get_context("fork")
    pipes = [context.Pipe(duplex=False) for _ in arguments]
    children = [
        context.Process(target=lambda one=one, pipe=pipe: pipe.send(function(one)))
        for one, (_, pipe) in zip(arguments, pipes, strict=True)
    ]
    for child in children:
        child.start()
    try:
        return [pipe.recv() if pipe.poll(60) else "it hung" for pipe, _ in pipes]
    finally:
        for child in children:
            child.kill()
            child.join()
