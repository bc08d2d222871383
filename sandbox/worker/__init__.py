"""The program inside the sandbox. It uses only the standard library, and travels as source text.

Requests are lines of `ID VERB JSON` on stdin, with the verbs open, call, close and quit.
Open and call are each answered by one line of `ID JSON` on stdout. ID 0 is the greeting.
"""
