#include "mine/cache.h"

#include "base/interrupt.h"

#include <sqlite3.h>

enum { APPLICATION_ID = 0x464C4459 /* "FLDY" */, SCHEMA_VERSION = 1, BUSY_MILLISECONDS = 600000 };

static const char SCHEMA[] = "CREATE TABLE outcomes (context TEXT NOT NULL, subject TEXT NOT NULL, "
                             "rules TEXT NOT NULL, saving INTEGER NOT NULL, timed_out INTEGER NOT "
                             "NULL, PRIMARY KEY (context, subject)) WITHOUT ROWID";

struct Cache {
    sqlite3 *database;
    char *label;
    GMutex lock;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

void outcome_clear(Outcome *outcome) {
    g_clear_pointer(&outcome->rules, g_free);
}

void cache_close(Cache *cache) {
    sqlite3_close(cache->database);
    g_mutex_clear(&cache->lock);
    g_free(cache->label);
    g_free(cache);
}

bool cache_fail_as_damaged(const Cache *cache, const char *fault, GError **error) {
    if (!*sqlite3_db_filename(cache->database, "main"))
        return fail(error, "a part is damaged: %s; it may be deleted and made again", fault);
    return fail(error, "%s: the cache is damaged: %s; it may be deleted, which costs only time",
                cache->label, fault);
}

static bool fail_on(const Cache *cache, const char *action, GError **error) {
    if (sqlite3_errcode(cache->database) == SQLITE_CORRUPT)
        return cache_fail_as_damaged(cache, sqlite3_errmsg(cache->database), error);
    const int cause = sqlite3_system_errno(cache->database);
    return fail(error, "%s: cannot %s: %s%s%s", cache->label, action,
                sqlite3_errmsg(cache->database), cause ? ": " : "", cause ? g_strerror(cause) : "");
}

static bool execute(const Cache *cache, const char *sql, const char *action, GError **error) {
    return sqlite3_exec(cache->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_on(cache, action, error);
}

// NULL if it fails, and stepping that fails too.
static sqlite3_stmt *prepare(const Cache *cache, const char *sql) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(cache->database, sql, -1, &statement, NULL);
    return statement;
}

static bool check_schema(const Cache *cache, bool *is_empty, GError **error) {
    g_autoptr(sqlite3_stmt) query =
        prepare(cache, "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
                       "FROM pragma_application_id, pragma_user_version");
    if (!query || sqlite3_step(query) != SQLITE_ROW)
        return fail_on(cache, "read the cache", error);
    *is_empty = sqlite3_column_int(query, 0) == 0 && sqlite3_column_int(query, 2) == 0;
    if (!*is_empty && sqlite3_column_int(query, 0) != APPLICATION_ID)
        return fail(error, "%s: this database is not one of Foldry's", cache->label);
    return sqlite3_column_int(query, 1) <= SCHEMA_VERSION ||
           fail(error, "%s: its schema has version %d, but this Foldry knows only up to %d",
                cache->label, sqlite3_column_int(query, 1), SCHEMA_VERSION);
}

// Another run may be making it at the same time.
static bool make_schema(const Cache *cache, GError **error) {
    bool is_empty = false;
    g_autofree char *sql =
        g_strdup_printf("%s; PRAGMA application_id = %d; PRAGMA user_version = %d", SCHEMA,
                        APPLICATION_ID, SCHEMA_VERSION);
    g_auto(InterruptHold) hold = interrupt_hold();
    return execute(cache, "BEGIN IMMEDIATE", "write the cache", error) &&
           check_schema(cache, &is_empty, error) &&
           (!is_empty || execute(cache, sql, "write the cache", error)) &&
           execute(cache, "COMMIT", "write the cache", error);
}

// An absolute path is never taken for a URI or for `:memory:`.
static Cache *open_with(const char *path, int flags, bool *is_empty, GError **error) {
    g_autoptr(Cache) cache = g_new0(Cache, 1);
    g_mutex_init(&cache->lock);
    cache->label = g_strdup(path ? path : "memory");
    g_autofree char *whole = path ? g_canonicalize_filename(path, NULL) : g_strdup(":memory:");
    if (sqlite3_open_v2(whole, &cache->database, flags, NULL) != SQLITE_OK) {
        fail_on(cache, "open the cache", error);
        return NULL;
    }
    sqlite3_busy_timeout(cache->database, BUSY_MILLISECONDS);
    return check_schema(cache, is_empty, error) ? g_steal_pointer(&cache) : NULL;
}

Cache *cache_open(const char *path, GError **error) {
    bool is_empty = false;
    g_autoptr(Cache) cache =
        open_with(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &is_empty, error);
    return cache && (!is_empty || make_schema(cache, error)) ? g_steal_pointer(&cache) : NULL;
}

static const char *text_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static Outcome outcome_in(sqlite3_stmt *row) {
    return (Outcome){g_strdup(text_at(row, 0)), sqlite3_column_int64(row, 1),
                     sqlite3_column_int(row, 2)};
}

bool cache_get(Cache *cache, const char *context, const char *subject, Outcome *outcome,
               GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    g_autoptr(sqlite3_stmt) query = prepare(
        cache, "SELECT rules, saving, timed_out FROM outcomes WHERE context = ? AND subject = ?");
    sqlite3_bind_text(query, 1, context, -1, NULL);
    sqlite3_bind_text(query, 2, subject, -1, NULL);
    const int status = sqlite3_step(query);
    if (status == SQLITE_ROW)
        *outcome = outcome_in(query);
    return status == SQLITE_ROW || status == SQLITE_DONE || fail_on(cache, "read the cache", error);
}

bool cache_put(Cache *cache, const char *context, const char *subject, const Outcome *outcome,
               GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    g_auto(InterruptHold) hold = interrupt_hold();
    g_autoptr(sqlite3_stmt) insert =
        prepare(cache, "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)");
    sqlite3_bind_text(insert, 1, context, -1, NULL);
    sqlite3_bind_text(insert, 2, subject, -1, NULL);
    sqlite3_bind_text(insert, 3, outcome->rules, -1, NULL);
    sqlite3_bind_int64(insert, 4, outcome->saving);
    sqlite3_bind_int(insert, 5, outcome->timed_out);
    return sqlite3_step(insert) == SQLITE_DONE || fail_on(cache, "write the cache", error);
}

GBytes *cache_bytes(Cache *cache) {
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(cache->database, "main", &size, 0);
    return g_bytes_new_with_free_func(bytes, (gsize)size, sqlite3_free, bytes);
}

bool cache_merge(Cache *cache, const char *path, GError **error) {
    bool is_empty = false;
    g_autoptr(Cache) part = open_with(path, SQLITE_OPEN_READONLY, &is_empty, error);
    g_auto(InterruptHold) hold = interrupt_hold();
    if (!part || (is_empty && !fail(error, "%s: the file is empty", path)) ||
        !execute(cache, "BEGIN IMMEDIATE", "write the cache", error))
        return false;
    g_autoptr(sqlite3_stmt) rows =
        prepare(part, "SELECT rules, saving, timed_out, context, subject FROM outcomes");
    int status = sqlite3_step(rows);
    for (; status == SQLITE_ROW; status = sqlite3_step(rows)) {
        g_auto(Outcome) outcome = outcome_in(rows);
        if (!cache_put(cache, text_at(rows, 3), text_at(rows, 4), &outcome, error))
            return false;
    }
    return (status == SQLITE_DONE || fail_on(part, "read the cache", error)) &&
           execute(cache, "COMMIT", "write the cache", error);
}
