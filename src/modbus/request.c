#include "modbus/request.h"

enum {
    AT_PROTOCOL = 2,
    AT_LENGTH = 4,
    AT_UNIT = 6, // the length counts from here
    AT_FUNCTION = 7,
    AT_DATA = 8,
    EXCEPTION_BIT = 0x80,
    SPAN_SIZE = 4, // an address, and a count
};

static unsigned word_at(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static unsigned check_span(unsigned first, unsigned count, unsigned most, int registers)
{
    if (!count || count > most)
        return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
    return first + count > (unsigned)registers ? MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS : 0;
}

static unsigned check_read(const uint8_t *data, size_t size, int registers)
{
    return size == SPAN_SIZE
               ? check_span(word_at(data), word_at(data + 2), MODBUS_MAX_READ_REGISTERS, registers)
               : MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
}

static unsigned check_single_write(const uint8_t *data, size_t size, int registers,
                                   Request *request)
{
    if (size != 4)
        return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
    *request = (Request){request->length, 0, word_at(data), 1, data + 2};
    return check_span(request->first_written, 1, 1, registers);
}

// A span, a count of bytes, and the values. The frame's own limit keeps their count in bounds.
static unsigned check_write(const uint8_t *data, size_t size, int registers, Request *request)
{
    if (size <= SPAN_SIZE || data[SPAN_SIZE] != size - SPAN_SIZE - 1 ||
        data[SPAN_SIZE] != 2 * word_at(data + 2))
        return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
    *request =
        (Request){request->length, 0, word_at(data), word_at(data + 2), data + SPAN_SIZE + 1};
    return check_span(request->first_written, request->written, MODBUS_MAX_WRITE_REGISTERS,
                      registers);
}

static unsigned check_read_and_write(const uint8_t *data, size_t size, int registers,
                                     Request *request)
{
    unsigned exception = check_read(data, size < SPAN_SIZE ? size : SPAN_SIZE, registers);
    return exception ? exception
                     : check_write(data + SPAN_SIZE, size - SPAN_SIZE, registers, request);
}

static unsigned check_function(const uint8_t *frame, const modbus_mapping_t *map, Request *request)
{
    const uint8_t *data = frame + AT_DATA;
    size_t size = request->length - AT_DATA;
    switch (frame[AT_FUNCTION]) {
    case MODBUS_FC_READ_HOLDING_REGISTERS:
        return check_read(data, size, map->nb_registers);
    case MODBUS_FC_READ_INPUT_REGISTERS:
        return check_read(data, size, map->nb_input_registers);
    case MODBUS_FC_WRITE_SINGLE_REGISTER:
        return check_single_write(data, size, map->nb_registers, request);
    case MODBUS_FC_WRITE_MULTIPLE_REGISTERS:
        return check_write(data, size, map->nb_registers, request);
    case MODBUS_FC_WRITE_AND_READ_REGISTERS:
        return check_read_and_write(data, size, map->nb_registers, request);
    default:
        return MODBUS_EXCEPTION_ILLEGAL_FUNCTION;
    }
}

Framing request_parse(const uint8_t *bytes, size_t length, const modbus_mapping_t *map,
                      Request *request)
{
    if (length < AT_UNIT)
        return FRAME_PARTIAL;
    *request = (Request){AT_UNIT + word_at(bytes + AT_LENGTH)};
    if (word_at(bytes + AT_PROTOCOL) || request->length < AT_DATA ||
        request->length > MODBUS_TCP_MAX_ADU_LENGTH)
        return FRAME_BROKEN;
    if (length < request->length)
        return FRAME_PARTIAL;
    if (bytes[AT_FUNCTION] & EXCEPTION_BIT)
        return FRAME_BROKEN;
    request->exception = check_function(bytes, map, request);
    return FRAME_WHOLE;
}

bool request_apply(const Request *request, modbus_mapping_t *map)
{
    if (request->exception)
        return false;
    for (size_t i = 0; i < request->written; i++)
        map->tab_registers[request->first_written + i] = (uint16_t)word_at(request->values + 2 * i);
    return request->first_written + request->written == (unsigned)map->nb_registers;
}
