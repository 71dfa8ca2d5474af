// Where control goes after an instruction.
#pragma once

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH,  // conditional
	FLOW_COUNTED, // loop, jrcxz, xbegin: conditional, with no long form to move it in
	FLOW_CALL,
	FLOW_INDIRECT_CALL,
	// From here on, the next instruction does not run next.
	FLOW_JUMP,
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_STOP,
};
