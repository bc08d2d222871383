"""The program inside the sandbox. It uses only the standard library, and travels as source text.

Requests are lines of `ID VERB JSON` on stdin. The verbs are load, open, call, snapshot, check, inspect, close and quit.
All but load, close and quit are answered by one line of `ID JSON` on stdout. ID 0 is the greeting.
"""
