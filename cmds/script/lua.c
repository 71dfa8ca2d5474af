#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "cmds/script/language.h"
#include "utils/library.h"
#include "utils/log.h"

// clang-format off
#define SYMBOLS(X) \
	X(luaL_loadbuffer) X(luaL_newstate) X(luaL_openlibs) X(luaL_traceback) X(lua_close) X(lua_createtable) \
	X(lua_getfield) X(lua_objlen) X(lua_pcall) X(lua_pushboolean) X(lua_pushcclosure) X(lua_pushlightuserdata) \
	X(lua_pushlstring) X(lua_pushnil) X(lua_pushnumber) X(lua_pushvalue) X(lua_rawgeti) X(lua_rawseti) \
	X(lua_setfield) X(lua_settop) X(lua_tolstring) X(lua_type)
// clang-format on

static struct {
#define X(name) __typeof__(name) *(name);
	SYMBOLS(X)
#undef X
} api;

#define QUEUE_SIZE 512
#define QUEUED_NUMBERS 8

// What an event has beyond the usual keys. From 1 up: a list of this many numbers as its arguments.
enum {
	FURTHER_NONE = 0,
	FURTHER_RETVAL = -1, // a number
	FURTHER_TABLE = -2,  // any keys, in SLOT_FURTHER at its index in the queue
};

struct queued {
	double callback, tid, depth, timestamp, duration, address, name, further, numbers[QUEUED_NUMBERS];
};

// A call from C costs far more than a small callback, and keeps the compiler from seeing through it. So
// events are queued, and this loop hands them out.
static const char dispatcher[] =
	"local ffi, new_table = require 'ffi', require 'table.new'\n"
	"local pointer = ffi.typeof [[const struct {\n"
	"  double callback, tid, depth, timestamp, duration, address, name, further,\n"
	"    numbers[" G_STRINGIFY(
		QUEUED_NUMBERS) "]; } *]]\n"
				"return function(queue, count, callbacks, names, further)\n"
				"  queue = ffi.cast(pointer, queue)\n"
				"  for i = 0, count - 1 do\n"
				"    local event = queue[i]\n"
				"    local context = { tid = event.tid, depth = event.depth, timestamp = "
				"event.timestamp,\n"
				"      duration = event.duration, address = event.address, name = "
				"names[event.name] }\n"
				"    if event.further > 0 then\n"
				"      local args = new_table(event.further, 0)\n"
				"      for n = 1, event.further do args[n] = event.numbers[n - 1] end\n"
				"      context.args = args\n"
				"    elseif event.further == -1 then\n"
				"      context.retval = event.numbers[0]\n"
				"    elseif event.further == -2 then\n"
				"      for key, value in pairs(further[i]) do context[key] = value end\n"
				"    end\n"
				"    callbacks[event.callback](context)\n"
				"  end\n"
				"end\n";

// What stays on Lua's stack.
enum {
	SLOT_HANDLER = 1,
	SLOT_DISPATCHER,
	SLOT_CALLBACKS,
	SLOT_NAMES,
	SLOT_FURTHER,
};

struct lua {
	struct interpreter base;
	lua_State *state;
	GArray *is_named; // bool, by name_id
	size_t count;
	struct queued queue[QUEUE_SIZE];
};

static int add_traceback(lua_State *state)
{
	const char *message = api.lua_tolstring(state, 1, NULL);
	api.luaL_traceback(state, state, message ? message : "an error that is not a string", 1);
	return 1;
}

// Stops the script unless `status` is 0.
static bool check(struct lua *lua, int status)
{
	if (!status)
		return true;
	fflush(stdout);
	log_fatal(api.lua_tolstring(lua->state, -1, NULL));
	lua->base.has_stopped = true;
	lua->base.exit_status = 1;
	return false;
}

static bool invoke(struct lua *lua, int argument_count, int result_count)
{
	return check(lua, api.lua_pcall(lua->state, argument_count, result_count, SLOT_HANDLER));
}

static bool is_number(const struct datum *datum)
{
	return datum->kind >= DATUM_SIGNED && datum->kind <= DATUM_FLOAT;
}

static double number_of(const struct datum *datum)
{
	return datum->kind == DATUM_FLOAT      ? datum->real
	       : datum->kind == DATUM_UNSIGNED ? (double)datum->bits
					       : (double)(int64_t)datum->bits;
}

// Gives what follows the datum and its items.
static const struct datum *push(lua_State *state, const struct datum *datum)
{
	const struct datum *next = datum + 1;
	if (datum->kind == DATUM_LIST || datum->kind == DATUM_MAP) {
		api.lua_createtable(state, datum->kind == DATUM_LIST ? datum->size : 0,
				    datum->kind == DATUM_MAP ? datum->size : 0);
		for (size_t i = 1; i <= datum->size; i++) {
			const char *key = next->key;
			next = push(state, next);
			if (datum->kind == DATUM_MAP)
				api.lua_setfield(state, -2, key);
			else
				api.lua_rawseti(state, -2, i);
		}
	} else if (datum->kind == DATUM_TEXT) {
		api.lua_pushlstring(state, datum->text, datum->size);
	} else if (datum->kind == DATUM_BOOLEAN) {
		api.lua_pushboolean(state, datum->bits);
	} else if (datum->kind == DATUM_NONE) {
		api.lua_pushnil(state);
	} else {
		api.lua_pushnumber(state, number_of(datum));
	}
	return next;
}

static void dispatch(struct lua *lua)
{
	lua_State *state = lua->state;
	if (!lua->count)
		return;
	api.lua_pushvalue(state, SLOT_DISPATCHER);
	api.lua_pushlightuserdata(state, lua->queue);
	api.lua_pushnumber(state, lua->count);
	api.lua_pushvalue(state, SLOT_CALLBACKS);
	api.lua_pushvalue(state, SLOT_NAMES);
	api.lua_pushvalue(state, SLOT_FURTHER);
	lua->count = 0;
	invoke(lua, 5, 0);
}

static void call(struct interpreter *interpreter, enum callback callback, const struct datum *argument)
{
	struct lua *lua = (struct lua *)interpreter;
	dispatch(lua);
	if (interpreter->has_stopped)
		return;
	api.lua_rawgeti(lua->state, SLOT_CALLBACKS, callback);
	if (argument)
		push(lua->state, argument);
	invoke(lua, !!argument, 0);
}

// Most calls' values are all numbers, and those travel in the queue.
static int queue_further(struct lua *lua, const struct datum *map, double *numbers)
{
	const struct datum *first = map + 1;
	if (map->size == 1 && is_number(first)) {
		numbers[0] = number_of(first);
		return FURTHER_RETVAL;
	}
	if (map->size == 1 && first->kind == DATUM_LIST && first->size && first->size <= QUEUED_NUMBERS) {
		size_t count = 0;
		for (; count < first->size && is_number(&first[1 + count]); count++)
			numbers[count] = number_of(&first[1 + count]);
		if (count == first->size)
			return count;
	}
	push(lua->state, map);
	api.lua_rawseti(lua->state, SLOT_FURTHER, lua->count);
	return FURTHER_TABLE;
}

static void notify(struct interpreter *interpreter, enum callback callback, const struct context *context)
{
	struct lua *lua = (struct lua *)interpreter;
	uint32_t id = context->name_id;
	if (G_UNLIKELY(id >= lua->is_named->len))
		g_array_set_size(lua->is_named, id + 1);
	if (G_UNLIKELY(!g_array_index(lua->is_named, bool, id))) {
		api.lua_pushlstring(lua->state, context->name, strlen(context->name));
		api.lua_rawseti(lua->state, SLOT_NAMES, id);
		g_array_index(lua->is_named, bool, id) = id != 0;
	}
	struct queued *event = &lua->queue[lua->count];
	event->callback = callback;
	event->tid = context->tid;
	event->depth = context->depth;
	event->timestamp = context->timestamp;
	event->duration = context->duration;
	event->address = context->address;
	event->name = id;
	event->further =
		context->further ? queue_further(lua, context->further, event->numbers) : FURTHER_NONE;
	if (++lua->count == QUEUE_SIZE || !id)
		dispatch(lua);
}

static void flush(struct interpreter *interpreter)
{
	dispatch((struct lua *)interpreter);
	fflush(stdout);
}

static int destroy(struct interpreter *interpreter)
{
	g_autofree struct lua *lua = (struct lua *)interpreter;
	g_ptr_array_unref(interpreter->patterns);
	g_array_unref(lua->is_named);
	api.lua_close(lua->state);
	if (!fflush(stdout) && !ferror(stdout))
		return interpreter->exit_status;
	log_note("the script's output could not be written");
	return 1;
}

static bool read_patterns(struct lua *lua)
{
	lua_State *state = lua->state;
	api.lua_getfield(state, LUA_GLOBALSINDEX, PATTERNS_VARIABLE);
	if (api.lua_type(state, -1) != LUA_TTABLE)
		return api.lua_type(state, -1) == LUA_TNIL;
	for (size_t i = 1; i <= api.lua_objlen(state, -1); i++) {
		api.lua_rawgeti(state, -1, i);
		if (api.lua_type(state, -1) != LUA_TSTRING)
			return false;
		g_ptr_array_add(lua->base.patterns, g_strdup(api.lua_tolstring(state, -1, NULL)));
		api.lua_settop(state, -2);
	}
	return true;
}

static void read_callbacks(struct lua *lua)
{
	api.lua_createtable(lua->state, CALLBACK_COUNT, 0);
	for (int i = 0; i < CALLBACK_COUNT; i++) {
		api.lua_getfield(lua->state, LUA_GLOBALSINDEX, callback_names[i]);
		lua->base.defines[i] = api.lua_type(lua->state, -1) != LUA_TNIL;
		api.lua_rawseti(lua->state, SLOT_CALLBACKS, i);
	}
}

static bool run(struct lua *lua, const char *name, const char *source, int result_count)
{
	return check(lua, api.luaL_loadbuffer(lua->state, source, strlen(source), name)) &&
	       invoke(lua, 0, result_count);
}

static struct error *load(const char *path, const char *source, char **words, struct interpreter **ret)
{
	(void)words;
#define X(name) #name,
	static const char *const symbols[] = { SYMBOLS(X) NULL };
#undef X
	struct error *err = library_bind("libluajit-5.1.so.2", "libluajit-5.1-2", symbols, &api);
	if (err)
		return err;
	lua_State *state = api.luaL_newstate();
	if (!state)
		return error_create("LuaJIT has no memory to start");

	struct lua *lua = g_new0(struct lua, 1);
	*ret = &lua->base;
	lua->base.patterns = g_ptr_array_new_with_free_func(g_free);
	lua->state = state;
	lua->is_named = g_array_new(false, true, sizeof(bool));
	api.luaL_openlibs(state);
	api.lua_pushcclosure(state, add_traceback, 0);
	g_autofree char *name = g_strconcat("@", path, NULL);
	if (!run(lua, "=uftrace", dispatcher, 1) || !run(lua, name, source, 0))
		return NULL;
	read_callbacks(lua);
	api.lua_createtable(state, 0, 0);
	api.lua_createtable(state, QUEUE_SIZE, 0);
	bool has_patterns = read_patterns(lua);
	api.lua_settop(state, SLOT_FURTHER);
	return has_patterns ? NULL : error_create(PATTERNS_VARIABLE " must be a list of strings");
}

const struct language lua_language = { load, call, notify, flush, destroy };
