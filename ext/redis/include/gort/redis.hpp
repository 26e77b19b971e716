// A Redis client and a work queue. Link gort::redis.
#pragma once

#include <gort/redis/argument.hpp>
#include <gort/redis/client.hpp>
#include <gort/redis/consumer.hpp>
#include <gort/redis/error.hpp>
#include <gort/redis/pipeline.hpp>
#include <gort/redis/queue.hpp>
#include <gort/redis/reply.hpp>
