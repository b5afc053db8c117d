// SPDX-License-Identifier: GPL-2.0-only
/* SIDs and their contexts, which only the monitor gives. */
#include <linux/audit.h>
#include <linux/slab.h>

#include "internal.h"
#include "ss/avtab.h"

#define USUAL_CONTEXT_SIZE 96

static int find_sid(const char *text, size_t length, u32 *sid, gfp_t gfp, bool even_invalid)
{
	struct keel_reply reply;
	char *copy;

	if (!length || length > KEEL_TEXT_MAX)
		return -EINVAL;
	copy = kmemdup(text, length, gfp);
	if (!copy)
		return -ENOMEM;
	reply = keel_call(KEEL_CALL_FIND_SID, __pa(copy), length, even_invalid);
	kfree(copy);
	*sid = reply.value;
	return keel_errno(reply.status);
}

/* The length of "user:role:type". */
static size_t before_range(const char *text, size_t length)
{
	size_t colons = 0;
	size_t i;

	for (i = 0; i < length; i++) {
		if (text[i] == ':' && ++colons == 3)
			break;
	}
	return i;
}

/* A label on disk may have a range that the policy has no use for, or lack one that it needs. */
static int find_with_default_range(const char *text, size_t length, u32 *sid, u32 default_sid,
				   gfp_t gfp)
{
	size_t kept = before_range(text, length);
	char *model, *adapted;
	const char *range;
	u32 size;
	int error = keel_sid_to_context(default_sid, &model, &size, false, false);

	if (error)
		return error;
	range = model + before_range(model, size - 1);
	error = -EINVAL;
	if (!*range != (kept == length)) {
		adapted = kasprintf(gfp, "%.*s%s", (int)kept, text, range);
		error = adapted ? find_sid(adapted, strlen(adapted), sid, gfp, false) : -ENOMEM;
		kfree(adapted);
	}
	kfree(model);
	return error;
}

int keel_context_to_sid(const char *text, u32 length, u32 *sid, u32 default_sid, gfp_t gfp,
			bool even_invalid)
{
	int error;

	*sid = SECSID_NULL;
	length = strnlen(text, length);
	if (default_sid) {
		error = find_sid(text, length, sid, gfp, false);
		if (error == -EINVAL)
			error = find_with_default_range(text, length, sid, default_sid, gfp);
		if (error != -EINVAL)
			return error;
	}
	return find_sid(text, length, sid, gfp, even_invalid);
}

int keel_sid_to_context(u32 sid, char **text, u32 *size, bool even_invalid, bool only_invalid)
{
	u32 which = (sid > U16_MAX ? 0 : sid) | (even_invalid ? KEEL_CONTEXT_EVEN_INVALID : 0) |
		    (only_invalid ? KEEL_CONTEXT_ONLY_INVALID : 0);
	size_t room = text ? USUAL_CONTEXT_SIZE : 0;

	*size = 0;
	if (text)
		*text = NULL;
	for (;;) {
		char *buffer = text ? kmalloc(room, GFP_ATOMIC) : NULL;
		struct keel_reply reply;

		if (text && !buffer)
			return -ENOMEM;
		reply = keel_call(KEEL_CALL_READ_CONTEXT, text ? __pa(buffer) : 0, room, which);
		*size = reply.value ? reply.value + 1 : 0;
		if (*size && *size <= room) {
			buffer[reply.value] = '\0';
			*text = buffer;
			return 0;
		}
		kfree(buffer);
		if (!*size || !text)
			return keel_errno(reply.status);
		room = *size;
	}
}

static __cold void audit_failure(const char *operation, const char *first_name, u32 first,
				 const char *second_name, u32 second)
{
	char *first_text, *second_text;
	u32 size;

	keel_sid_to_context(first, &first_text, &size, false, false);
	keel_sid_to_context(second, &second_text, &size, false, false);
	audit_log(audit_context(), GFP_ATOMIC, AUDIT_SELINUX_ERR,
		  "op=%s seresult=denied %s=%s %s=%s", operation, first_name, first_text ?: "?",
		  second_name, second_text ?: "?");
	kfree(first_text);
	kfree(second_text);
}

int keel_compute_sid(u32 source, u32 target, u16 class, u32 rule, const char *name, u32 *sid,
		     bool kernel_class)
{
	enum keel_question_kind kind = rule == AVTAB_TRANSITION ? KEEL_NEW_SID
				       : rule == AVTAB_MEMBER	? KEEL_MEMBER_SID
								: KEEL_CHANGE_SID;
	u64 question = KEEL_QUESTION(kind, source, target,
				     kernel_class ? class : keel_policy_class(class), 0);
	struct keel_answer answer;
	unsigned long status = keel_decide(question, &answer);

	/* A name's own rule may give a valid context where the general rule does not. */
	if (name && (status || answer.flags & KEEL_ANSWER_DEPENDS))
		status = keel_ask(question, name, &answer);
	if (unlikely(status == KEEL_INVALID_CONTEXT)) {
		audit_failure("security_compute_sid", "scontext", source, "tcontext", target);
		return -EACCES;
	}
	if (unlikely(status))
		return keel_errno(status);
	*sid = answer.value;
	return 0;
}

int keel_copy_range(u32 sid, u32 range_sid, u32 *new_sid)
{
	u64 question = KEEL_QUESTION(KEEL_RANGE_SID, sid, range_sid, 0, 0);
	struct keel_answer answer;
	unsigned long status = keel_decide(question, &answer);

	if (status == KEEL_INVALID_CONTEXT)
		audit_failure("security_sid_mls_copy", "scontext", sid, "tcontext", range_sid);
	if (!status)
		*new_sid = answer.value;
	return keel_errno(status);
}

static int require(u64 question, const char *audit_as, u32 old_sid, u32 new_sid)
{
	struct keel_answer answer;
	unsigned long status = keel_decide(question, &answer);

	if (status || answer.value)
		return keel_errno(status);
	if (audit_as)
		audit_failure(audit_as, "oldcontext", old_sid, "newcontext", new_sid);
	return -EPERM;
}

int keel_validate_change(u32 old_sid, u32 new_sid, u32 task, u16 class, bool for_user)
{
	return require(KEEL_QUESTION(KEEL_VALID_CHANGE, old_sid, new_sid,
				     for_user ? keel_policy_class(class) : class, (u16)task),
		       for_user ? NULL : "security_validate_transition", old_sid, new_sid);
}

int keel_check_bounded(u32 old_sid, u32 new_sid)
{
	return require(KEEL_QUESTION(KEEL_BOUNDED, old_sid, new_sid, 0, 0),
		       "security_bounded_transition", old_sid, new_sid);
}
