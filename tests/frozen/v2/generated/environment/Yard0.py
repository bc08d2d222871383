class Yard0:
    def __init__(self, parameters):
        self.gates = parameters.get("gates", {})

    def list_gates(self):
        return {"success": True, "gates": self.gates}

    def open_gate(self, gate_id):
        return self._decide(gate_id, "open")

    def keep_shut(self, gate_id):
        return self._decide(gate_id, "shut")

    def _decide(self, gate_id, status):
        if self.gates.get(gate_id, {}).get("status") != "waiting":
            return {"success": False, "error": "No such gate is waiting."}
        self.gates[gate_id]["status"] = status
        return {"success": True}
