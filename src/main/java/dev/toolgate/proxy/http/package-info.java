/** One HTTP request's way to its verdict, and then to its origin and back. */
@NullMarked
package dev.toolgate.proxy.http;

import org.jspecify.annotations.NullMarked;
