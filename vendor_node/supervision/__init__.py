"""Learning on the job from an engineer who is rarely asked. Only a `learned` detector loads this.

    readings -> scale -> a learner (curves or xcsf) -> pupil: a verdict, and now and then a question

Nothing here reads a clock. `attendant` joins a pupil to the monitor and to the node's state.
"""
