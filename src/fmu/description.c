#include "fmu/description.h"

#include <ctype.h>
#include <expat.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define FILE_NAME "modelDescription.xml"
#define BLANKS " \t\r\n"
enum {
    MOST_VARIABLES = 1000000,
    MOST_ELEMENTS = 1000000, // of one array
    MOST_DIMENSIONS = 16,
};

// Of elements, with the root as 1.
enum {
    AT_ROOT = 1,
    AT_SECTION,
    AT_VARIABLE,
    AT_DETAIL,
};

typedef const XML_Char **Attributes;

typedef struct {
    Description *description;
    XML_Parser parser;
    Error *error;
    int depth;
    bool is_in_variables, has_failed;
    size_t current; // the variable whose element is open
} Reader;

const char *type_name(Type type, int major)
{
    static const char *const in_2[TYPE_OTHER] = {
        [TYPE_FLOAT64] = "Real", [TYPE_INT32] = "Integer", [TYPE_WIDE_BOOLEAN] = "Boolean"};
    static const char *const in_3[TYPE_OTHER] = {"Float64", "Float32", "Int8",   "UInt8",
                                                 "Int16",   "UInt16",  "Int32",  "UInt32",
                                                 "Int64",   "UInt64",  "Boolean"};
    return major == 2 ? in_2[type] : in_3[type];
}

static Type type_named(const char *name, int major)
{
    if (strcmp(name, "Enumeration") == 0)
        return major == 2 ? TYPE_INT32 : TYPE_INT64;
    for (Type type = 0; type < TYPE_OTHER; type++)
        if (type_name(type, major) && strcmp(name, type_name(type, major)) == 0)
            return type;
    return TYPE_OTHER;
}

// "" if it is missing.
static const char *attribute(Attributes attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static bool read_count(const char *text, uint32_t *count)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    *count = (uint32_t)value;
    return end > text && !end[strspn(end, BLANKS)] && value >= 0 && value <= UINT32_MAX;
}

// Yields where the next value starts, or NULL if this is none.
static const char *read_value(const char *text, double *value)
{
    text += strspn(text, BLANKS);
    char *stop;
    *value = strtod(text, &stop);
    const char *end = stop;
    if (starts_with(text, "true") || starts_with(text, "false")) {
        *value = *text == 't';
        end = text + strlen(*text == 't' ? "true" : "false");
    }
    return end > text && (!*end || isspace((unsigned char)*end)) ? end + strspn(end, BLANKS) : NULL;
}

void variable_starts(const Variable *variable, double *values)
{
    const char *at = variable->start;
    size_t given = 0;
    while (at && *at && given < variable->size)
        at = read_value(at, &values[given++]);
    for (size_t i = given; i < variable->size; i++)
        values[i] = given == 1 ? values[0] : 0; // one value stands for all
}

static bool read_root(Description *description, const char *element, Attributes attributes,
                      Error *error)
{
    const char *version = attribute(attributes, "fmiVersion");
    if (strcmp(element, "fmiModelDescription") != 0)
        return fail(error, "it must start with <fmiModelDescription>; export the FMU again");
    if (!starts_with(version, "2.") && !starts_with(version, "3."))
        return fail(error, "it is of FMI '%.20s'; export the model as FMI 2 or 3", version);
    description->major = *version - '0';
    description->version = copy_text(version);
    description->name = copy_text(attribute(attributes, "modelName"));
    description->tool = copy_text(attribute(attributes, "generationTool"));
    description->token =
        copy_text(attribute(attributes, description->major == 2 ? "guid" : "instantiationToken"));
    return true;
}

static bool read_section(Reader *reader, const char *element, Attributes attributes, Error *error)
{
    Description *description = reader->description;
    reader->is_in_variables = strcmp(element, "ModelVariables") == 0;
    if (strcmp(element, "DefaultExperiment") == 0)
        description->tolerance = strtod(attribute(attributes, "tolerance"), NULL);
    if (strcmp(element, "CoSimulation") != 0)
        return true;
    const char *identifier = attribute(attributes, "modelIdentifier");
    replace_text(&description->identifier, copy_text(identifier));
    return (*identifier && !strchr(identifier, '/')) ||
           fail(error, "its modelIdentifier must be the name of its binary, with no folder");
}

static bool read_type(const Reader *reader, Variable *variable, const char *element,
                      Attributes attributes, Error *error)
{
    Type type = type_named(element, reader->description->major);
    if (type == TYPE_OTHER || *attribute(attributes, "clocks"))
        return true;
    variable->type = type;
    const char *start = attribute(attributes, "start");
    for (const char *at = start; *at;) {
        at = read_value(at, &(double){0});
        if (!at)
            return fail(error, "the start of '%.200s' must be a number, and is '%.40s'",
                        variable->name, start);
    }
    replace_text(&variable->start, *start ? copy_text(start) : NULL);
    return true;
}

static Variable *add_variable(Reader *reader, Attributes attributes, Error *error)
{
    if (reader->description->variables.count == MOST_VARIABLES) {
        error_set(error, "it has over %d variables; export it with fewer", MOST_VARIABLES);
        return NULL;
    }
    Variable *variable = APPEND(&reader->description->variables);
    variable->name = copy_text(attribute(attributes, "name"));
    variable->type = TYPE_OTHER;
    variable->line = XML_GetCurrentLineNumber(reader->parser);
    return variable;
}

static bool read_variable(Reader *reader, const char *element, Attributes attributes, Error *error)
{
    reader->current = reader->description->variables.count;
    Variable *variable = add_variable(reader, attributes, error);
    if (!variable)
        return false;
    if (!*variable->name ||
        !read_count(attribute(attributes, "valueReference"), &variable->reference))
        return fail(error, "give each variable a name, and a whole number as its valueReference");
    const char *causality = attribute(attributes, "causality");
    variable->is_input = strcmp(causality, "input") == 0;
    variable->is_output = strcmp(causality, "output") == 0;
    variable->is_independent = strcmp(causality, "independent") == 0;
    variable->is_settable = strcmp(causality, "parameter") == 0 ||
                            (!word_is_among(causality, "input|structuralParameter") &&
                             word_is_among(attribute(attributes, "initial"), "exact|approx") &&
                             strcmp(attribute(attributes, "variability"), "constant") != 0);
    return read_type(reader, variable, element, attributes, error);
}

static bool read_dimension(Variable *variable, Attributes attributes, Error *error)
{
    if (variable->dimensions.count == MOST_DIMENSIONS)
        return fail(error, "'%.200s' has over %d dimensions", variable->name, MOST_DIMENSIONS);
    Dimension *dimension = APPEND(&variable->dimensions);
    uint32_t length;
    dimension->is_referred = !read_count(attribute(attributes, "start"), &length);
    dimension->length = length;
    return !dimension->is_referred ||
           read_count(attribute(attributes, "valueReference"), &dimension->reference) ||
           fail(error, "give each <Dimension> a start or a valueReference");
}

// One more name by which a variable can be exposed.
static bool read_alias(Reader *reader, Attributes attributes, Error *error)
{
    Variable *alias = add_variable(reader, attributes, error);
    if (!alias)
        return false;
    const Variable *original = &reader->description->variables.items[reader->current];
    alias->reference = original->reference;
    alias->type = original->type;
    alias->is_independent = original->is_independent;
    EACH (dimension, &original->dimensions)
        *APPEND(&alias->dimensions) = *dimension;
    return true;
}

static bool read_detail(Reader *reader, const char *element, Attributes attributes, Error *error)
{
    Variable *variable = &reader->description->variables.items[reader->current];
    if (reader->description->major == 2)
        return read_type(reader, variable, element, attributes, error);
    if (strcmp(element, "Dimension") == 0)
        return read_dimension(variable, attributes, error);
    return strcmp(element, "Alias") != 0 || read_alias(reader, attributes, error);
}

static bool read_element(Reader *reader, const char *element, Attributes attributes, Error *error)
{
    switch (reader->depth) {
    case AT_ROOT:
        return read_root(reader->description, element, attributes, error);
    case AT_SECTION:
        return read_section(reader, element, attributes, error);
    case AT_VARIABLE:
        return !reader->is_in_variables || read_variable(reader, element, attributes, error);
    case AT_DETAIL:
        return !reader->is_in_variables || read_detail(reader, element, attributes, error);
    default:
        return true;
    }
}

static void on_start(void *data, const XML_Char *element, Attributes attributes)
{
    Reader *reader = data;
    reader->depth++;
    if (reader->has_failed || read_element(reader, element, attributes, reader->error))
        return;
    reader->has_failed = true;
    error_prefix(reader->error, FILE_NAME ":%lu", XML_GetCurrentLineNumber(reader->parser));
    XML_StopParser(reader->parser, XML_FALSE);
}

static void on_end(void *data, const XML_Char *element)
{
    (void)element;
    ((Reader *)data)->depth--;
}

static bool parse(Reader *reader, int file, Error *error)
{
    static char block[64 * KIB];
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    for (ssize_t length = 1; length;) {
        length = read(file, block, sizeof block);
        if (length < 0)
            return fail_errno(error, "cannot read " FILE_NAME);
        if (XML_Parse(reader->parser, block, (int)length, !length) != XML_STATUS_OK)
            return !reader->has_failed &&
                   fail(error, FILE_NAME ":%lu: %s; mend it, or export the FMU again",
                        XML_GetCurrentLineNumber(reader->parser),
                        XML_ErrorString(XML_GetErrorCode(reader->parser)));
    }
    return true;
}

// Structural parameters keep their start values, so every array has a fixed size.
static bool resolve_dimension(const Description *description, Dimension *dimension)
{
    uint32_t length;
    EACH (variable, &description->variables)
        if (variable->reference == dimension->reference && variable->start &&
            read_count(variable->start, &length)) {
            dimension->length = length;
            return true;
        }
    return false;
}

static bool measure(const Description *description, Variable *variable, Error *error)
{
    variable->size = 1;
    EACH (dimension, &variable->dimensions) {
        if (dimension->is_referred && !resolve_dimension(description, dimension))
            return fail(error, "a <Dimension> of '%.200s' refers to no variable with a start value",
                        variable->name);
        if ((uint64_t)variable->size * dimension->length > MOST_ELEMENTS)
            return fail(error, "'%.200s' has over %d elements; export it with fewer",
                        variable->name, MOST_ELEMENTS);
        variable->size *= dimension->length;
    }
    return true;
}

bool description_read(Description *description, int folder, Error *error)
{
    AUTO_CLOSE int file = open_beneath(folder, FILE_NAME, OPEN_TO_READ);
    if (file < 0)
        return fail(error, "has no " FILE_NAME " at its top; zip the contents of the model's "
                           "folder, and not the folder");
    Reader reader = {description, XML_ParserCreate(NULL), error};
    if (!reader.parser)
        abort();
    bool ok = parse(&reader, file, error);
    XML_ParserFree(reader.parser);
    if (!ok)
        return false;
    if (!description->identifier)
        return fail(error, "is only for model exchange or scheduled execution; export it for "
                           "co-simulation, which includes a solver");
    EACH (variable, &description->variables)
        if (!measure(description, variable, error))
            return fail_within(error, FILE_NAME ":%zu", variable->line);
    return true;
}

void description_free(Description *description)
{
    EACH (variable, &description->variables) {
        free(variable->name);
        free(variable->start);
        free(variable->dimensions.items);
    }
    free(description->variables.items);
    free(description->version);
    free(description->name);
    free(description->tool);
    free(description->token);
    free(description->identifier);
}
