// SPDX-License-Identifier: BSD-3-Clause
#include "xml.h"

#include <expat.h>
#include <string.h>

#include "memory.h"

struct reader {
	const struct source *source;
	XML_Parser parser;
	struct xml *open;
	unsigned int depth;
};

static unsigned int current_line(const struct reader *reader)
{
	return (unsigned int)XML_GetCurrentLineNumber(reader->parser);
}

static void give_up(struct reader *reader, const char *reason)
{
	note_problem(reader->source, current_line(reader), "%s", reason);
	XML_StopParser(reader->parser, XML_FALSE);
}

static void start_element(void *data, const char *name, const char **attributes)
{
	struct reader *reader = data;
	struct xml *element = allocate(sizeof(*element));
	struct xml *parent = reader->open;
	size_t count = 0;

	while (attributes[count])
		count++;
	element->name = copy_text(name, strlen(name));
	element->attributes = allocate((count + 1) * sizeof(char *));
	for (size_t i = 0; i < count; i++)
		element->attributes[i] = copy_text(attributes[i], strlen(attributes[i]));
	element->line = current_line(reader);
	element->parent = parent;
	*(parent->last ? &parent->last->next : &parent->first) = element;
	parent->last = element;
	reader->open = element;
	if (++reader->depth > XML_DEPTH_MAX)
		give_up(reader, "elements are nested deeper than the limit of 32");
}

static void end_element(void *data, const char *name)
{
	struct reader *reader = data;

	(void)name;
	reader->open = reader->open->parent;
	reader->depth--;
}

/* A document type could define entities, and nothing that is read here needs one. */
static void start_doctype(void *data, const char *name, const char *system, const char *public,
			  int has_subset)
{
	(void)name, (void)system, (void)public, (void)has_subset;
	give_up(data, "a DOCTYPE is not allowed; remove it");
}

static const char *remedy_for(enum XML_Error error)
{
	switch (error) {
	case XML_ERROR_UNBOUND_PREFIX:
		return "; declare it with xmlns: on the root element";
	case XML_ERROR_MISPLACED_XML_PI:
		return "; remove all that comes before <?xml";
	case XML_ERROR_INVALID_TOKEN:
		return "; look for a bare & or <, a curly quote, or text that is not UTF-8";
	default:
		return "";
	}
}

const struct xml *xml_parse(const struct source *source, const char *root)
{
	struct xml *document = allocate(sizeof(*document));
	struct reader reader = {source, XML_ParserCreateNS(NULL, ' '), document, 0};

	if (!reader.parser) {
		note_problem(source, 0, "out of memory");
		return NULL;
	}
	XML_SetUserData(reader.parser, &reader);
	XML_SetElementHandler(reader.parser, start_element, end_element);
	XML_SetStartDoctypeDeclHandler(reader.parser, start_doctype);

	bool parsed = XML_Parse(reader.parser, source->text, (int)source->size, XML_TRUE);
	enum XML_Error error = XML_GetErrorCode(reader.parser);

	if (!parsed && error != XML_ERROR_ABORTED)
		note_problem(source, current_line(&reader), "malformed XML: %s%s",
			     XML_ErrorString(error), remedy_for(error));
	XML_ParserFree(reader.parser);
	if (!parsed)
		return NULL;
	if (xml_is(document->first, root))
		return document->first;
	note_problem(source, document->first->line, "the root element must be <%s>, not <%s>", root,
		     document->first->name);
	return NULL;
}

const char *xml_attribute(const struct xml *element, const char *name)
{
	for (const char **pair = element->attributes; *pair; pair += 2)
		if (strcmp(pair[0], name) == 0)
			return pair[1];
	return NULL;
}

bool xml_is(const struct xml *element, const char *name)
{
	return strcmp(element->name, name) == 0;
}
