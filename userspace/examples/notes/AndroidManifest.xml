<!-- SPDX-License-Identifier: BSD-3-Clause -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="org.example.notes" android:versionCode="1">
    <uses-permission android:name="android.permission.INTERNET" />

    <application>
        <activity android:name=".Editor" />
        <service android:name=".Ads" android:process=":ads">
            <meta-data android:name="keel.program" android:value="bin/ads" />
        </service>
    </application>
</manifest>
