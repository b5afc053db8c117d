// SPDX-License-Identifier: BSD-3-Clause
/* Puts the kernel's questions, which are about SIDs, to the engine, which knows contexts. */
#include "cache.h"
#include "copy.h"
#include "state.h"

/* KEEL_QUESTION(), taken apart. */
struct question {
	uint32_t kind;
	uint16_t source_sid, target_sid, detail;
	const struct context *source, *target;
	uint32_t class;				 /* in the policy */
	const struct kernel_class *kernel_class; /* NULL if the asker uses the policy's numbers */
	size_t name_length;			 /* the name is in the store */
};

/* A SID that has not been given is refused: an answer for it would stay when it was. */
static ALWAYS_INLINE bool read_question(uint64_t word, struct question *question)
{
	question->source_sid = (uint16_t)word;
	question->target_sid = (uint16_t)(word >> 16);
	question->class = word >> 32 & (KEEL_POLICY_CLASS - 1);
	question->kind = word >> 44 & 0xf;
	question->detail = (uint16_t)(word >> 48);
	question->source = sid_context(question->source_sid);
	question->target = sid_context(question->target_sid);
	question->kernel_class = NULL;
	if (!(word >> 32 & KEEL_POLICY_CLASS)) {
		question->kernel_class = kernel_class(question->class);
		if (!question->kernel_class)
			return false;
		question->class = question->kernel_class->number;
	}
	return question->source && question->target;
}

static bool has_bit(const uint32_t bits[8], uint8_t bit)
{
	return bits[bit / 32] >> bit % 32 & 1;
}

static NOINLINE void narrow_to_command(const struct question *question,
				       const struct decision *decision, struct keel_answer *answer)
{
	uint8_t driver = (uint8_t)(question->detail >> 8);
	uint8_t command = (uint8_t)question->detail;
	struct ioctl_decision ioctls;

	policy_decide_ioctls(&selinux.policy, question->source, question->target, question->class,
			     driver, &ioctls);
	if (!has_bit(decision->drivers, driver) ||
	    !has_bit(ioctls.commands[IOCTL_ALLOWED], command))
		answer->value = 0;
	if (!has_bit(ioctls.commands[IOCTL_AUDITALLOW], command))
		answer->audit_allow = 0;
	if (has_bit(ioctls.commands[IOCTL_DONTAUDIT], command))
		answer->audit_deny = 0;
}

static void answer_access(const struct question *question, struct keel_answer *answer)
{
	struct decision decision;

	policy_decide(&selinux.policy, question->source, question->target, question->class,
		      &decision);
	answer->value = decision.allowed;
	answer->audit_allow = decision.auditallow;
	answer->audit_deny = decision.auditdeny;
	answer->flags = decision.permissive ? KEEL_ANSWER_PERMISSIVE : 0;
	if (question->kernel_class)
		class_translate(question->kernel_class, answer);
	if (decision.has_ioctls && question->kind == KEEL_IOCTL)
		narrow_to_command(question, &decision, answer);
	else if (decision.has_ioctls)
		answer->flags |= KEEL_ANSWER_DEPENDS;
}

static bool same_context(const struct context *a, const struct context *b)
{
	return !__builtin_memcmp(a, b, sizeof(*a));
}

static bool new_context(const struct question *question, struct context *result)
{
	enum rule_kind kind = question->kind == KEEL_NEW_SID	  ? RULE_TRANSITION
			      : question->kind == KEEL_MEMBER_SID ? RULE_MEMBER
								  : RULE_CHANGE;

	if (question->kind == KEEL_RANGE_SID)
		return context_with_range(&selinux.policy, question->source, question->target,
					  result);
	return policy_new_context(&selinux.policy, kind, question->source, question->target,
				  question->class, selinux.store->text, question->name_length,
				  result);
}

static NOINLINE enum keel_status
answer_label(const struct cpu *cpu, const struct question *question, struct keel_answer *answer)
{
	struct context result;

	if (!new_context(question, &result))
		return KEEL_INVALID_CONTEXT;

	/* Exec knows that there is no transition by getting its own SID back, initial or not. */
	struct reply sid =
		same_context(&result, question->source) && sid_is_valid(question->source_sid)
			? reply_ok(question->source_sid)
			: sid_of_context(cpu, &result);

	answer->value = (uint32_t)sid.value;
	if (question->kind == KEEL_NEW_SID &&
	    policy_name_matters(&selinux.policy, question->source, question->target,
				question->class))
		answer->flags = KEEL_ANSWER_DEPENDS;
	return (enum keel_status)sid.status;
}

static enum keel_status answer_question(const struct cpu *cpu, uint64_t word, size_t name_length,
					struct keel_answer *answer)
{
	struct question question;

	if (!read_question(word, &question))
		return KEEL_BAD_ARGUMENT;
	question.name_length = name_length;
	*answer = (struct keel_answer){.generation = (uint32_t)selinux.generation};

	switch (question.kind) {
	case KEEL_ACCESS:
	case KEEL_IOCTL:
		answer_access(&question, answer);
		return KEEL_OK;
	case KEEL_NEW_SID:
	case KEEL_MEMBER_SID:
	case KEEL_CHANGE_SID:
	case KEEL_RANGE_SID:
		return answer_label(cpu, &question, answer);
	case KEEL_VALID_CHANGE:
		if (!sid_context(question.detail))
			return KEEL_BAD_ARGUMENT;
		answer->value =
			policy_may_relabel(&selinux.policy, question.source, question.target,
					   sid_context(question.detail), question.class);
		return KEEL_OK;
	case KEEL_BOUNDED:
		answer->value =
			policy_is_bounded(&selinux.policy, question.source, question.target);
		return KEEL_OK;
	default:
		return KEEL_BAD_ARGUMENT;
	}
}

NOINLINE struct reply selinux_decide(struct cpu *cpu, uint64_t question)
{
	struct keel_answer answer;
	enum keel_status status =
		selinux_enter() ? answer_question(cpu, question, 0, &answer) : KEEL_NO_POLICY;

	if (status == KEEL_OK)
		cache_put(question, &answer);
	return selinux_leave(cpu, reply_with(status), question);
}

static enum keel_status ask(const struct cpu *cpu, uint64_t question, phys_t message,
			    uint64_t length)
{
	struct keel_answer answer;

	if (length > KEEL_TEXT_MAX ||
	    !copy_from_kernel(selinux.store->text, message + sizeof(answer), length))
		return KEEL_BAD_ARGUMENT;

	enum keel_status status = answer_question(cpu, question, (size_t)length, &answer);

	if (status == KEEL_OK && !copy_to_kernel(message, &answer, sizeof(answer)))
		return KEEL_BAD_ARGUMENT;
	return status;
}

NOINLINE struct reply selinux_ask(struct cpu *cpu, uint64_t question, phys_t message,
				  uint64_t length)
{
	enum keel_status status =
		selinux_enter() ? ask(cpu, question, message, length) : KEEL_NO_POLICY;

	return selinux_leave(cpu, reply_with(status), question);
}
