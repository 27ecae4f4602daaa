"""A person in a conversation."""

from harmolog.server.fronts.cli.chat import _Disk
from harmolog.server.operations.chat.talk import ChatRequest, chat
from tests.server.curator import decision


class Talk:
    def __init__(self, curator, run=None):
        self.curator, self.run, self.conversation = curator, run, None

    def __call__(self, message):
        request = ChatRequest(message=message, conversation=self.conversation, run=self.run)
        turn = self.curator.door.perform(chat, request.with_files(_Disk()), self.curator.caller)
        self.conversation, self.run, self.reply = turn.conversation, turn.run, turn.reply
        return " ".join(" ".join([part.text, *map(" ".join, part.rows)]) for part in turn.reply.parts)

    def decision(self, *place):
        return decision(self.curator.show(self), *place)

    def answers(self):
        """What people have decided, by value or column."""
        return {d.value or d.column: d.target for d in self.curator.show(self).decisions if d.by == "user"}
