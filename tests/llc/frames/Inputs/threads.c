/* Each thread sees its own copy of a variable, whichever way that is reached. */
#include <pthread.h>
#include <stdio.h>

extern _Thread_local int errno_like;
_Thread_local long exported[4] = {1, 2, 3, 4};
static _Thread_local long private = 10;
__attribute__((tls_model("initial-exec"))) _Thread_local long early = 100;

static void *work(void *step)
{
    for (int i = 0; i < 3; i++) {
        exported[i + 1] += (long)step;
        private += (long)step;
        early += (long)step;
        errno_like += printf("%s", "") + 1;
    }
    printf("%ld %ld %ld %d\n", exported[3], private, early, errno_like);
    return NULL;
}

int run(void)
{
    pthread_t thread;
    work((void *)1);
    pthread_create(&thread, NULL, work, (void *)2);
    return pthread_join(thread, NULL);
}
