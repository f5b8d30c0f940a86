"""Learning on arrays. It knows no mailbox, database or clock, and `learner.Learner` is the way in.

`features` turns a message into a vector. The `experts` score every folder for it, and `ensemble` blends their scores
to pick a few candidates. `ranking` orders those, with weights that were fitted across many mailboxes. The `gate`
corrects the best one's chance by this user's own outcomes, and says whether that is enough to file. `unlabelled` helps
while labels are few, and `questions` picks the messages to ask about.
"""
