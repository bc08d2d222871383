"""The program inside the sandbox. It travels as source text, and needs pydantic only for a user's functions.

Requests are lines of `ID VERB JSON` on stdin. The verbs are load, open, call, snapshot, check, inspect, describe,
close and quit. All but load, close and quit are answered by one line of `ID JSON` on stdout. ID 0 is the greeting.
"""

HOME = "/private-files"  # what every episode's folder is called in results, wherever it really is
